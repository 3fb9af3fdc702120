// Floats of one sign are ordered like their bits, so rounding is a shift and perhaps an increment,
// and a carry out of the fraction lands in the exponent by itself.
#include "runtime/sim/ptx/formats.h"

#include <math.h>

const Format FORMAT_E4M3 = {4, 3, true}, FORMAT_E5M2 = {5, 2, false}, FORMAT_F16 = {5, 10, false},
             FORMAT_BF16 = {8, 7, false}, FORMAT_TF32 = {8, 10, false}, FORMAT_F32 = {8, 23, false},
             FORMAT_F64 = {11, 52, false};

static int bias(const Format *format) { return (1 << (format->exponent_bits - 1)) - 1; }

static uint64_t sign_bit(const Format *format) {
  return (uint64_t)1 << (format->exponent_bits + format->fraction_bits);
}

static uint64_t largest_bits(const Format *format) {
  uint64_t reserved = format->lacks_infinity ? 1 : (uint64_t)1 << format->fraction_bits;
  return sign_bit(format) - reserved - 1;
}

static double power_of_two(int exponent) { return as_f64((uint64_t)(exponent + 1023) << 52); }

double format_decode(const Format *format, uint64_t bits) {
  if (format == &FORMAT_F32) return as_f32(bits);
  if (format == &FORMAT_F64) return as_f64(bits);
  uint64_t magnitude = bits & (sign_bit(format) - 1), one = (uint64_t)1 << format->fraction_bits;
  double value;
  if (magnitude > largest_bits(format))
    value = magnitude % one ? NAN : INFINITY;
  else if (magnitude < one)
    value = (double)(int)magnitude * power_of_two(1 - bias(format) - format->fraction_bits);
  else
    value = as_f64(magnitude << (52 - format->fraction_bits)) * power_of_two(1023 - bias(format));
  return as_f64(f64_bits(value) | (uint64_t)((bits & sign_bit(format)) != 0) << 63);
}

// What to add to a significand so that dropping its low `shift` bits rounds it.
static uint64_t rounding_increment(uint64_t significand, int shift, Rounding rounding,
                                   bool negative) {
  uint64_t unit = (uint64_t)1 << shift;
  if (rounding == ROUND_NEAREST) return unit / 2 - 1 + (significand >> shift & 1);
  if (rounding == ROUND_AWAY) return unit / 2;
  return rounding == (negative ? ROUND_DOWN : ROUND_UP) ? unit - 1 : 0;
}

uint64_t format_encode(const Format *format, double value, Rounding rounding) {
  if (format == &FORMAT_F64) return f64_bits(value);
  if (format == &FORMAT_F32 && rounding == ROUND_NEAREST) return f32_bits((float)value);
  if (isnan(value)) return sign_bit(format) - 1;
  bool negative = f64_bits(value) >> 63;
  uint64_t sign = negative * sign_bit(format);
  if (isinf(value)) return sign | (largest_bits(format) + 1);

  int field = (int)low_bits(f64_bits(value) >> 52, 11), exponent = field - 1023 + bias(format);
  uint64_t significand = low_bits(f64_bits(value), 52) | (uint64_t)(field > 0) << 52;
  int shift = 52 - format->fraction_bits;
  if (exponent < 1) {
    shift = shift + 1 - exponent < 62 ? shift + 1 - exponent : 62;
    exponent = 1;
  }
  significand += rounding_increment(significand, shift, rounding, negative);
  uint64_t magnitude = ((uint64_t)(exponent - 1) << format->fraction_bits) + (significand >> shift);
  if (magnitude <= largest_bits(format)) return sign | magnitude;
  bool inward = rounding == ROUND_ZERO || rounding == (negative ? ROUND_UP : ROUND_DOWN);
  return sign | (largest_bits(format) + !inward);
}

double format_largest(const Format *format) { return format_decode(format, largest_bits(format)); }

double format_flush(const Format *format, double value) {
  return fabs(value) < power_of_two(1 - bias(format)) ? copysign(0, value) : value;
}
