// Checks a program's gradients against finite differences, in the interpreter's float64.
#ifndef FUSEC_TESTS_RANDOM_GRADCHECK_H
#define FUSEC_TESTS_RANDOM_GRADCHECK_H

#include "driver/compile.h"

// Each counts inputs. The slope along a random direction in one input either agrees with its
// gradient, or cannot be told, because of a kink, a jump, rounding or values that are not finite.
typedef struct {
  int agreed, unclear;
} Gradcheck;

// Checks the program, and then for an order of 2 its backward program. Fails at a disagreement.
bool gradcheck(Arena *arena, const Source *source, int order, uint64_t seed, Gradcheck *tally,
               Diagnostics *diagnostics);

// The gradients of all of the graph's float inputs, with nothing saved. NULL if it has none.
Derivation *every_gradient(Arena *arena, const Graph *graph);

#endif
