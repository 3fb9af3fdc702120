// From a group's roots to its kernels and their predicted time: the planner's one measure.
#ifndef FUSEC_PASSES_SCHEDULE_COMPILE_GROUP_H
#define FUSEC_PASSES_SCHEDULE_COMPILE_GROUP_H

#include "passes/planner.h"

typedef struct {
  ARRAY(Kernel) kernels;
  ARRAY(const Expr *) guards;
  double seconds;
  bool weighted;   // It has sums that ride on a running softmax.
  Refusal refusal; // Why there are no such kernels.
} CompiledGroup;

CompiledGroup compile_group(Planner *planner, Arena *arena, Nodes roots, Alternative alternative);

Cost kernel_cost(const Kernel *kernel);
int64_t choose_turns(const Planner *planner, const Kernel *kernel);

#endif
