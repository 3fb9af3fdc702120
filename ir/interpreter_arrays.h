// The interpreter's tensors, and the loops over them. Every element is a Scalar, and a view is the
// same elements under other strides, so that a broadcast costs no memory.
#ifndef FUSEC_IR_INTERPRETER_ARRAYS_H
#define FUSEC_IR_INTERPRETER_ARRAYS_H

#include "ir/tensor.h"

typedef struct {
  Scalar *data;
  int rank;
  int64_t sizes[MAX_RANK], strides[MAX_RANK];
} Strided;

// Zeroed, and row-major.
Strided strided_new(Arena *arena, int rank, const int64_t *sizes);
int64_t strided_elements(const Strided *array);
// Gives the array these sizes, if new strides are enough for that.
bool strided_reshape(Strided *array, int rank, const int64_t *sizes);

// Each of these fills `out`. Where shapes are not mentioned they are those that the node says.

// `from` has the sizes of `out`.
void strided_copy(const Strided *out, const Strided *from);
void strided_elementwise(const Node *node, const Strided *out, const Strided *args);
void strided_reduce(Arena *scratch, const Node *node, const Strided *out, const Strided *x);
void strided_matmul(Arena *scratch, const Strided *out, const Strided *a, const Strided *b);
void strided_random(const Strided *out, int64_t seed, int call);
// On an index that is out of range, and has no fill, gives it and returns false.
bool strided_gather(const Node *node, const Strided *out, const Strided *table,
                    const Strided *index, int64_t *stray);

#endif
