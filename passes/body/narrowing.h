// Sums and counts are i64, but often small. Where the magnitudes of its operands allow, an
// operation is done in 32 bits, which takes half the registers and far fewer instructions.
#ifndef FUSEC_PASSES_BODY_NARROWING_H
#define FUSEC_PASSES_BODY_NARROWING_H

#include "passes/body/values.h"

// For Value.magnitude, from its arguments'.
double magnitude_of(const Value *value);

// The 32-bit integer of which an i64 is a cast, or NULL.
const Value *before_widening(const Value *value);

// The operation in 32 bits and then widened, or NULL if that may give another result.
const Value *narrowed_op(Builder *builder, Op op, const Value *const *args);

// A sum or difference of floats that were small integers, as an image filter's are, done in i32 so
// that only its result is converted. NULL if that may give other bits.
const Value *whole_sum(Builder *builder, Op op, const Value *const *args);

#endif
