// Dense, row-major data in the host's memory, and the exact conversions of its elements.
#ifndef FUSEC_IR_TENSOR_H
#define FUSEC_IR_TENSOR_H

#include "ir/graph.h"

typedef struct {
  DType dtype;
  int rank;
  int64_t sizes[MAX_RANK];
  void *data;
} Tensor;

int64_t tensor_elements(const Tensor *tensor);
size_t tensor_bytes(const Tensor *tensor);

// A tensor of the node's dtype and shape, with no data yet.
Tensor tensor_like(const Node *node, const int64_t *dims);

Scalar tensor_get(const Tensor *tensor, int64_t element);
// Floats are rounded as a cast rounds them, and integers wrap.
void tensor_set(const Tensor *tensor, int64_t element, Scalar value);

// The language's cast.
Scalar scalar_cast(Scalar value, DType from, DType to);
// From a float to dtype_of_bits, or back. A NaN keeps its sign and payload.
Scalar scalar_bitcast(Scalar value, DType from, DType to);

// Reads a dtype's name or one of its common spellings, in any letter case.
bool dtype_parse(const char *spelling, DType *dtype);

#endif
