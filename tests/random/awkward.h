// Shapes and values that lie where compilers go wrong.
#ifndef FUSEC_TESTS_RANDOM_AWKWARD_H
#define FUSEC_TESTS_RANDOM_AWKWARD_H

#include "ir/tensor.h"
#include "tests/random/chance.h"

Tensor awkward_shape(Chance *chance);

// Another value for a dynamic dim, at most about twice the tuned one.
int64_t awkward_size_near(Chance *chance, int64_t tuned);

// An input with a distribution follows it. Any other has a character of its own, chosen by name,
// unless `tame` asks for the language's default.
Tensor *awkward_inputs(Arena *arena, const Graph *graph, const int64_t *dims, uint64_t seed,
                       bool tame);

#endif
