// The narrow floats differ only in how they share their bits between exponent and mantissa, so one
// encoder and one decoder serve them all. Every value reaches them through f32, as it does in
// PyTorch and on the devices.
#include "ir/tensor.h"

#include <math.h>
#include <string.h>
#include <strings.h>

typedef struct {
  int exponent_bits, mantissa_bits;
  uint32_t largest;  // The magnitude bits of the largest finite value.
  uint32_t overflow; // What a larger value becomes: infinity, or `largest` again.
  uint32_t nan;
  bool has_infinity;
} Format;

static const Format formats[DTYPE_COUNT] = {
    [DTYPE_F8E4M3] = {4, 3, 0x7E, 0x7E, 0x7F, false},
    [DTYPE_F8E5M2] = {5, 2, 0x7B, 0x7B, 0x7F, true},
    [DTYPE_F16] = {5, 10, 0x7BFF, 0x7C00, 0x7E00, true},
    [DTYPE_BF16] = {8, 7, 0x7F7F, 0x7F80, 0x7FC0, true},
    [DTYPE_F32] = {8, 23, 0x7F7FFFFF, 0x7F800000, 0x7FC00000, true},
};

enum { F32_MANTISSA_BITS = 23, F32_BIAS = 127, F64_MANTISSA_BITS = 52 };

static int bias_of(const Format *format) { return (1 << (format->exponent_bits - 1)) - 1; }
static int sign_place(const Format *format) {
  return format->exponent_bits + format->mantissa_bits;
}

static uint32_t shift_to_nearest_even(uint32_t bits, int places) {
  if (places > 31) return 0;
  return (bits + (1U << (places - 1)) - 1 + (bits >> places & 1)) >> places;
}

static uint32_t encode(const Format *format, float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  uint32_t sign = bits >> 31 << sign_place(format), magnitude = bits & INT32_MAX;
  if (isnan(value)) return sign | format->nan;

  int places = F32_MANTISSA_BITS - format->mantissa_bits;
  int rebias = F32_BIAS - bias_of(format);
  int exponent = (int)(magnitude >> F32_MANTISSA_BITS);
  if (exponent > rebias || rebias == 0) {
    magnitude -= (uint32_t)rebias << F32_MANTISSA_BITS;
  } else { // Subnormal in the narrow format: the leading 1 becomes explicit.
    uint32_t leading = 1U << F32_MANTISSA_BITS;
    magnitude = (magnitude & (leading - 1)) | leading;
    places += rebias + 1 - exponent;
  }
  magnitude = shift_to_nearest_even(magnitude, places);
  return sign | (magnitude > format->largest ? format->overflow : magnitude);
}

static double power_of_two(int exponent) {
  uint64_t bits = (uint64_t)(exponent + 1023) << 52;
  double power;
  memcpy(&power, &bits, sizeof power);
  return power;
}

// Moves the bits by hand, since a conversion would make a signalling NaN quiet.
static double decode_non_finite(const Format *format, uint32_t bits) {
  uint64_t sign = bits >> sign_place(format), payload = bits & ((1U << format->mantissa_bits) - 1);
  uint64_t wide = (sign << 11 | 0x7FF) << F64_MANTISSA_BITS |
                  payload << (F64_MANTISSA_BITS - format->mantissa_bits);
  return (Scalar){.integer = (int64_t)wide}.real;
}

static uint32_t encode_non_finite(const Format *format, Scalar value) {
  uint32_t sign = (uint32_t)(value.integer < 0) << sign_place(format);
  uint32_t payload = (uint32_t)(value.integer >> (F64_MANTISSA_BITS - format->mantissa_bits)) &
                     ((1U << format->mantissa_bits) - 1);
  if (!format->has_infinity || (isnan(value.real) && !payload)) return sign | format->nan;
  return sign | (format->largest + 1) | payload;
}

static double decode(const Format *format, uint32_t bits) {
  uint32_t magnitude = bits & ((1U << sign_place(format)) - 1);
  double sign = bits == magnitude ? 1 : -1;
  if (magnitude > format->largest) return decode_non_finite(format, bits);
  uint32_t leading = 1U << format->mantissa_bits;
  int exponent = (int)(magnitude >> format->mantissa_bits);
  uint32_t significand = exponent ? (magnitude & (leading - 1)) | leading : magnitude;
  int scale = (exponent ? exponent : 1) - bias_of(format) - format->mantissa_bits;
  return sign * significand * power_of_two(scale);
}

int64_t tensor_elements(const Tensor *tensor) {
  // Unsigned, since the other sizes of an empty tensor may have any product.
  uint64_t elements = 1;
  for (int axis = 0; axis < tensor->rank; axis++) elements *= (uint64_t)tensor->sizes[axis];
  return (int64_t)elements;
}

size_t tensor_bytes(const Tensor *tensor) {
  return (size_t)tensor_elements(tensor) * (size_t)dtype_bytes(tensor->dtype);
}

Tensor tensor_like(const Node *node, const int64_t *dims) {
  Tensor tensor = {.dtype = node->dtype, .rank = (int)node->shape->rank};
  for (int axis = 0; axis < tensor.rank; axis++)
    tensor.sizes[axis] = expr_value(node->shape->sizes[axis], dims);
  return tensor;
}

// Data mapped from a file need not be aligned.
#define LOAD(Type)                                                                                 \
  __extension__({                                                                                  \
    Type loaded;                                                                                   \
    memcpy(&loaded, (const char *)tensor->data + element * sizeof loaded, sizeof loaded);          \
    loaded;                                                                                        \
  })
#define STORE(Type, value)                                                                         \
  memcpy((char *)tensor->data + element * sizeof(Type), &(Type){(Type)(value)}, sizeof(Type))

Scalar tensor_get(const Tensor *tensor, int64_t element) {
  const Format *format = &formats[tensor->dtype];
  switch (tensor->dtype) {
  case DTYPE_BOOL: return (Scalar){.integer = LOAD(uint8_t) != 0};
  case DTYPE_I8: return (Scalar){.integer = (int64_t)LOAD(int8_t)};
  case DTYPE_U8: return (Scalar){.integer = LOAD(uint8_t)};
  case DTYPE_I16: return (Scalar){.integer = LOAD(int16_t)};
  case DTYPE_I32: return (Scalar){.integer = LOAD(int32_t)};
  case DTYPE_I64: return (Scalar){.integer = LOAD(int64_t)};
  case DTYPE_F8E4M3:
  case DTYPE_F8E5M2: return (Scalar){.real = decode(format, LOAD(uint8_t))};
  case DTYPE_F16:
  case DTYPE_BF16: return (Scalar){.real = decode(format, LOAD(uint16_t))};
  case DTYPE_F32:
    return (Scalar){.real = isnan(LOAD(float)) ? decode(format, LOAD(uint32_t)) : LOAD(float)};
  case DTYPE_F64: return (Scalar){.real = LOAD(double)};
  default: UNREACHABLE();
  }
}

void tensor_set(const Tensor *tensor, int64_t element, Scalar value) {
  const Format *format = &formats[tensor->dtype];
  switch (tensor->dtype) {
  case DTYPE_BOOL: STORE(uint8_t, value.integer != 0); break;
  case DTYPE_I8:
  case DTYPE_U8: STORE(uint8_t, value.integer); break;
  case DTYPE_I16: STORE(uint16_t, value.integer); break;
  case DTYPE_I32: STORE(uint32_t, value.integer); break;
  case DTYPE_I64: STORE(int64_t, value.integer); break;
  case DTYPE_F8E4M3:
  case DTYPE_F8E5M2: STORE(uint8_t, encode(format, (float)value.real)); break;
  case DTYPE_F16:
  case DTYPE_BF16: STORE(uint16_t, encode(format, (float)value.real)); break;
  case DTYPE_F32: STORE(float, value.real); break;
  case DTYPE_F64: STORE(double, value.real); break;
  default: UNREACHABLE();
  }
}

static double round_real(double value, DType to) {
  if (to == DTYPE_F64) return value;
  if (to == DTYPE_F32) return (float)value;
  return decode(&formats[to], encode(&formats[to], (float)value));
}

static int64_t wrap(int64_t value, DType to) {
  switch (to) {
  case DTYPE_BOOL: return value != 0;
  case DTYPE_I8: return (int8_t)value;
  case DTYPE_U8: return (uint8_t)value;
  case DTYPE_I16: return (int16_t)value;
  case DTYPE_I32: return (int32_t)value;
  default: return value;
  }
}

static int64_t saturate(double value, DType to) {
  if (to == DTYPE_BOOL) return value != 0;
  int64_t highest = to == DTYPE_U8 ? UINT8_MAX : INT64_MAX >> (64 - 8 * dtype_bytes(to));
  int64_t lowest = to == DTYPE_U8 ? 0 : -highest - 1;
  if (isnan(value)) return 0;
  return value >= (double)highest ? highest : value <= (double)lowest ? lowest : (int64_t)value;
}

Scalar scalar_cast(Scalar value, DType from, DType to) {
  if (!dtype_is_float(to))
    return (Scalar){.integer =
                        dtype_is_float(from) ? saturate(value.real, to) : wrap(value.integer, to)};
  if (dtype_is_float(from)) return (Scalar){.real = round_real(value.real, to)};
  // Straight to f32, since going through f64 would round a large i64 twice.
  double real = to == DTYPE_F64 ? (double)value.integer : (double)(float)value.integer;
  return (Scalar){.real = round_real(real, to)};
}

Scalar scalar_bitcast(Scalar value, DType from, DType to) {
  if (dtype_bytes(from) == sizeof value) return value;
  if (dtype_is_float(from) && !isfinite(value.real))
    return (Scalar){.integer = wrap(encode_non_finite(&formats[from], value), to)};
  uint32_t memory;
  tensor_set(&(Tensor){from, .data = &memory}, 0, value);
  return tensor_get(&(Tensor){to, .data = &memory}, 0);
}

bool dtype_parse(const char *spelling, DType *dtype) {
  static const char *const aliases[DTYPE_COUNT][6] = {
      [DTYPE_BOOL] = {"boolean"},
      [DTYPE_I8] = {"int8", "s8"},
      [DTYPE_U8] = {"uint8", "byte"},
      [DTYPE_I16] = {"int16", "s16", "short"},
      [DTYPE_I32] = {"int32", "s32", "int"},
      [DTYPE_I64] = {"int64", "s64", "long"},
      [DTYPE_F8E4M3] = {"float8_e4m3fn", "float8_e4m3", "fp8_e4m3", "f8_e4m3", "fp8e4m3", "e4m3"},
      [DTYPE_F8E5M2] = {"float8_e5m2", "fp8_e5m2", "f8_e5m2", "fp8e5m2", "e5m2"},
      [DTYPE_F16] = {"float16", "fp16", "half"},
      [DTYPE_BF16] = {"bfloat16"},
      [DTYPE_F32] = {"float32", "fp32", "float", "single"},
      [DTYPE_F64] = {"float64", "fp64", "double"},
  };
  for (DType candidate = 0; candidate < DTYPE_COUNT; candidate++) {
    bool matches = strcasecmp(spelling, dtype_name(candidate)) == 0;
    for (int i = 0; i < COUNT_OF(aliases[0]) && aliases[candidate][i]; i++)
      matches |= strcasecmp(spelling, aliases[candidate][i]) == 0;
    if (matches) {
      *dtype = candidate;
      return true;
    }
  }
  return false;
}
