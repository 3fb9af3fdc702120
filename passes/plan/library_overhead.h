// Nothing is known of cuBLAS's kernels, but a product cannot be quicker than one of its rows. So a
// call is charged whatever fusec's own kernels for one row lose to ramps, waves and merging.
#ifndef FUSEC_PASSES_PLAN_LIBRARY_OVERHEAD_H
#define FUSEC_PASSES_PLAN_LIBRARY_OVERHEAD_H

#include "passes/planner.h"

// The bytes that could have moved in that time. `known` remembers them, in `arena`.
double library_overhead_bytes(const Planner *planner, Arena *arena, Map *known,
                              const Matmul *matmul);

#endif
