// Makes a reduction from its terms, choosing the state that will accumulate them.
#ifndef FUSEC_PASSES_BODY_REDUCTIONS_H
#define FUSEC_PASSES_BODY_REDUCTIONS_H

#include "passes/body/values.h"

typedef struct {
  Op op;
  Variables over;    // The axes of its terms that it runs along.
  Variables axes;    // Of the result.
  const Expr *count; // Of the elements in each result.
  Values terms;
  Values positions;   // Of the terms, for argmax and argmin.
  bool owns_products; // Nothing else uses the terms, so their products need no rounding.
} Reduction;

const Value *value_reduce(Builder *builder, const Reduction *reduction);

// A scan along the body's reduced axes. `axes` are all of the body's.
const Value *value_scan(Builder *builder, Op op, Variables axes, Values terms);

// The elementwise operation that takes one more term.
Op reduction_step(Op op);
// A reduction, written out as elementwise operations. Not for argmax and argmin.
const Value *value_written_out(Builder *builder, const Reduction *reduction);

#endif
