#include "runtime/files/elements.h"

#include <string.h>

#include "runtime/files/formats.h"

static const FileInteger integers[] = {
    {"u16", "u2", "U16", 2, false},
    {"u32", "u4", "U32", 4, false},
    {"u64", "u8", "U64", 8, false},
};

bool stored_take_integer(StoredTensor *stored, TensorFormat format, const char *code) {
  for (const FileInteger *type = integers; type < integers + COUNT_OF(integers); type++)
    if (strcmp(code, format == FORMAT_NPY ? type->npy_code : type->safetensors_code) == 0) {
      stored->integer = type;
      stored->dtype = DTYPE_I64;
      return true;
    }
  return false;
}

const char *stored_type_name(const StoredTensor *stored) {
  return stored->integer ? stored->integer->name : dtype_name(stored->dtype);
}

int stored_width(const StoredTensor *stored) {
  return stored->integer ? stored->integer->bytes : dtype_bytes(stored->dtype);
}

// A type holds every integer of this many binary digits, and their negatives if it is signed.
typedef struct {
  int digits;
  bool is_signed;
} WholeNumbers;

static WholeNumbers whole_numbers(DType dtype) {
  switch (dtype) {
  case DTYPE_BOOL: return (WholeNumbers){1, false};
  case DTYPE_U8: return (WholeNumbers){8, false};
  case DTYPE_F8E4M3: return (WholeNumbers){4, true};
  case DTYPE_F8E5M2: return (WholeNumbers){3, true};
  case DTYPE_F16: return (WholeNumbers){11, true};
  case DTYPE_BF16: return (WholeNumbers){8, true};
  case DTYPE_F32: return (WholeNumbers){24, true};
  case DTYPE_F64: return (WholeNumbers){53, true};
  default: return (WholeNumbers){8 * dtype_bytes(dtype) - 1, true};
  }
}

bool stored_fits(const StoredTensor *stored, DType wanted) {
  // Each float has the range and precision of all the narrower ones, but not of its own width's.
  if (dtype_is_float(stored->dtype))
    return wanted == stored->dtype ||
           (dtype_is_float(wanted) && dtype_bytes(wanted) > stored_width(stored));
  const FileInteger *type = stored->integer;
  WholeNumbers from = type ? (WholeNumbers){8 * type->bytes - type->is_signed, type->is_signed}
                           : whole_numbers(stored->dtype);
  WholeNumbers to = whole_numbers(wanted);
  return from.digits <= to.digits && (to.is_signed || !from.is_signed);
}

int64_t file_integer_value(const FileInteger *type, const unsigned char *bytes) {
  uint64_t sign = (uint64_t)type->is_signed << (8 * type->bytes - 1);
  return (int64_t)((little_endian(bytes, type->bytes) ^ sign) - sign);
}
