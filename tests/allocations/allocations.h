// A test that links counted_allocations has all of fusec's allocations counted, and can fail one.
#ifndef FUSEC_TESTS_ALLOCATIONS_ALLOCATIONS_H
#define FUSEC_TESTS_ALLOCATIONS_ALLOCATIONS_H

#include <stdint.h>

typedef struct {
  int until_failure; // Each attempt counts it down, and the one that reaches zero fails.
  int live, made;
  int64_t bytes, peak_bytes, bytes_made;
} Allocations;

extern Allocations allocations;

#endif
