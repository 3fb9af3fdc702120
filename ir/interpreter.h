// The reference: a graph evaluated node by node, in float64, with none of the compiler's code.
#ifndef FUSEC_IR_INTERPRETER_H
#define FUSEC_IR_INTERPRETER_H

#include "ir/tensor.h"

typedef enum {
  ROUND_NEVER,    // Floats stay float64 throughout, except where the user casts them.
  ROUND_OPERATOR, // Each operator's result is also rounded to its dtype, as the language says.
} Rounding;

// Fills `outputs` with tensors in `arena`: f64 for the floats, and the output's own dtype
// otherwise. An unused input may have no data. Fails on a gather index that is out of range.
bool interpret(Arena *arena, const Graph *graph, const int64_t *dims, const Tensor *inputs,
               Rounding rounding, Tensor *outputs, Diagnostics *diagnostics);

// One element of an elementwise op other than CAST, whose operands have this dtype. A float result
// is not rounded.
Scalar evaluate_op(Op op, DType dtype, const Scalar *args);

#endif
