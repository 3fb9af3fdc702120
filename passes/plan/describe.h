// A kernel's schedule in words, for --explain and for the comment above its code.
#ifndef FUSEC_PASSES_PLAN_DESCRIBE_H
#define FUSEC_PASSES_PLAN_DESCRIBE_H

#include "passes/planner.h"

const char *describe_kernel(const Planner *planner, const Kernel *kernel);

const char *describe_library_call(const Planner *planner, const Matmul *matmul);

// By node: why the library call that reads or writes it was kept, if there is one.
const Refusal *library_refusals(Arena *arena, const Planner *planner, const Plan *plan);
Boundary describe_boundary(const Node *node, Refusal refusal);

#endif
