// Arithmetic on counts.
#ifndef FUSEC_SUPPORT_INTEGERS_H
#define FUSEC_SUPPORT_INTEGERS_H

#include <stdint.h>

static inline int64_t power_of_two_above(int64_t n) {
  return n <= 1 ? 1 : (int64_t)1 << (64 - __builtin_clzll((uint64_t)n - 1));
}

static inline int64_t divide_up(int64_t a, int64_t b) { return a / b + (a % b != 0); }
static inline int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t clamped(int64_t n, int64_t low, int64_t high) {
  return larger(low, smaller(n, high));
}

#endif
