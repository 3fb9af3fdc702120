// The values that a correct device may give, found by interval arithmetic.
//
// There is no tolerance to tune. An operator that the language rounds correctly maps one value to
// one value, so it must match to the bit. An inexact function or a sum widens its interval by what
// the language allows it, and the rest of the graph carries that width along.
#ifndef FUSEC_TESTS_RANDOM_BOUNDS_H
#define FUSEC_TESTS_RANDOM_BOUNDS_H

#include "ir/tensor.h"

// NaN is [NaN, NaN]. [-inf, inf] is anything at all, NaN included.
typedef struct {
  Scalar low, high;
} Range;

// For each output, a range for each element. NULL if a gather with no fill may meet a bad index.
const Range **bounds_of_outputs(Arena *arena, const Graph *graph, const int64_t *dims,
                                const Tensor *inputs, bool fast_math);

Range range_anything(DType dtype);
bool range_is_anything(Range range, DType dtype);
static inline bool range_is_point(Range range) { return range.low.integer == range.high.integer; }
bool range_holds(Range range, DType dtype, Scalar value);
Range range_hull(Range a, Range b, DType dtype);
// Widens a range of reals on both sides, and rounds it to the dtype.
Range range_loosened(Range range, double relative, double absolute, DType dtype);

// An elementwise op in exact arithmetic, and a node with its rounding and its errors.
Range range_of_op(Op op, DType dtype, const Range *args);
Range range_of_node(const Node *node, const Range *args, bool fast_math);

// The largest error of one rounding in the type that `dtype` is computed in, relatively.
static inline double half_ulp(DType dtype) { return dtype == DTYPE_F64 ? 0x1p-53 : 0x1p-24; }
// The language lets a result this small go.
static inline double negligible(DType dtype) { return dtype == DTYPE_F64 ? 1e-300 : 1e-35; }

#endif
