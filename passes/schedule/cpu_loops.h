// The choices within a CPU part's loops, once its sweeps are known. None changes what is moved.
#ifndef FUSEC_PASSES_SCHEDULE_CPU_LOOPS_H
#define FUSEC_PASSES_SCHEDULE_CPU_LOOPS_H

#include "passes/schedule/schedule.h"

enum { LONG_RUN = 128 }; // Elements. A shorter one is not worth a second loop.

int64_t run_length(const Planner *planner, const Part *part);
int sweep_instructions(const Sweep *sweep);
// Whether the loop spends longer computing than memory takes to serve it.
bool is_heavy(const Part *part, const Sweep *sweep);

// Gives each sweep its own unroll factor, and chooses pairs, loop fission and index-set splitting.
void shape_loops(const SchedulingContext *context, Part *part, Tiling tiling);

// In cpu_splitting.c. Chooses the sweep's cuts, interior or mask.
void split_run(const SchedulingContext *context, const Part *part, Sweep *sweep,
               const Tiling *tiling);

// In cpu_prefetch.c. Chooses which loads are fetched ahead, how far, and during which sweeps.
void plan_prefetches(const Planner *planner, Part *part, const Tiling *tiling);

// In cpu_write_buffers.c. Chooses the stores that go through one.
void plan_write_buffers(const Planner *planner, Part *part);

#endif
