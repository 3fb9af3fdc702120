// Interval arithmetic: an elementwise op or a cast on one element, with no rounding error.
#ifndef FUSEC_DRIVER_BOUNDS_ARITHMETIC_H
#define FUSEC_DRIVER_BOUNDS_ARITHMETIC_H

#include "driver/bounds/range.h"

// For any op but CAST, COPY and SELECT. `dtype` is the operands'.
Range range_of_op(Op op, DType dtype, const Range *args);
Range range_of_cast(Range range, DType from, DType to);
Range range_of_bitcast(Range range, DType from, DType to);

#endif
