// Shapes and values that lie where compilers go wrong.
#ifndef FUSEC_TESTS_RANDOM_AWKWARD_H
#define FUSEC_TESTS_RANDOM_AWKWARD_H

#include "ir/tensor.h"
#include "tests/random/chance.h"

Tensor awkward_shape(Chance *chance);

// Whether the axis is cheap enough to leave dynamic. A plan with no guards gives each row of
// unknown length a whole block of threads, which the simulator must run however short the row is.
bool awkward_may_be_dynamic(const Tensor *shape, int axis);

// The most elements that anything derived from a tensor of this many may have.
double awkward_allowance(double elements);

// Another value for a dynamic dim, at most about twice the tuned one.
int64_t awkward_size_near(Chance *chance, int64_t tuned);

// An input with a distribution follows it. Any other has a character of its own, chosen by name,
// unless `tame` asks for the language's default.
Tensor *awkward_inputs(Arena *arena, const Graph *graph, const int64_t *dims, uint64_t seed,
                       bool tame);

#endif
