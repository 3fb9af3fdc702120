// The choices within a CPU part's loops, once its sweeps are known. None changes what is moved.
#ifndef FUSEC_PASSES_SCHEDULE_CPU_LOOPS_H
#define FUSEC_PASSES_SCHEDULE_CPU_LOOPS_H

#include "passes/schedule/schedule.h"

// Gives each sweep its own unroll factor, and chooses pairs, loop fission and index-set splitting.
void shape_loops(const SchedulingContext *context, Part *part, Tiling tiling);

// Chooses which loads are fetched ahead, how far, and during which sweeps.
void plan_prefetches(const Planner *planner, Part *part, const Tiling *tiling);

#endif
