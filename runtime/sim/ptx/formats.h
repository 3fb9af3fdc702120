// Every float format that PTX knows is a subset of double, so one pair of functions converts
// between them all: decode exactly, then encode with the rounding that was asked for.
#ifndef FUSEC_RUNTIME_SIM_PTX_FORMATS_H
#define FUSEC_RUNTIME_SIM_PTX_FORMATS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef enum { ROUND_NEAREST, ROUND_ZERO, ROUND_DOWN, ROUND_UP, ROUND_AWAY } Rounding;

typedef struct {
  int exponent_bits, fraction_bits;
  bool lacks_infinity; // As e4m3 does, whose top exponent holds numbers and one NaN.
} Format;

extern const Format FORMAT_E4M3, FORMAT_E5M2, FORMAT_F16, FORMAT_BF16, FORMAT_TF32, FORMAT_F32,
    FORMAT_F64;

// Bits above the format's width are ignored.
double format_decode(const Format *format, uint64_t bits);
// Every NaN narrower than double comes out as the GPU's own: positive, with all other bits set.
uint64_t format_encode(const Format *format, double value, Rounding rounding);
double format_largest(const Format *format);
// Zero of the same sign in place of a subnormal.
double format_flush(const Format *format, double value);

static inline uint64_t low_bits(uint64_t bits, int count) {
  return bits << (64 - count) >> (64 - count);
}

static inline int64_t sign_extend(uint64_t bits, int count) {
  return (int64_t)(bits << (64 - count)) >> (64 - count);
}

static inline float as_f32(uint64_t bits) {
  uint32_t word = (uint32_t)bits;
  float value;
  memcpy(&value, &word, sizeof value);
  return value;
}

static inline uint64_t f32_bits(float value) {
  uint32_t word;
  memcpy(&word, &value, sizeof word);
  return value == value ? word : 0x7fffffff;
}

static inline double as_f64(uint64_t bits) {
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static inline uint64_t f64_bits(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

// The finaliser of SplitMix64.
static inline uint64_t scramble(uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

#endif
