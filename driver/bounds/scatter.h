// The bounds of a put.
#ifndef FUSEC_DRIVER_BOUNDS_SCATTER_H
#define FUSEC_DRIVER_BOUNDS_SCATTER_H

#include "driver/bounds/array.h"

// What it found of the indices. One that is certain to be out of range ends the work.
typedef struct {
  bool may_stray, strays;
  int64_t stray;
} Strays;

Strays bound_put(Arena *scratch, const Node *node, bool fast_math, const RangeArray *args,
                 RangeArray *out);

#endif
