// What a CPU's schedulers share.
#ifndef FUSEC_PASSES_SCHEDULE_CPU_H
#define FUSEC_PASSES_SCHEDULE_CPU_H

#include "passes/schedule/schedule.h"

// The candidate with its parts laid out, shaped and costed.
Candidate with_cpu_parts(SchedulingContext *context, Candidate candidate, const Body *body,
                         Schedule schedule, Tiling tiling);

// Narrows the vectors' dimension to its last `count` axes, the run, and returns the others.
AxisList choose_run(Schedule *schedule, int count);

// In cpu_staging.c. No parts unless memory runs along short axes.
Candidate schedule_cpu_staged(SchedulingContext *context, Schedule schedule);
Candidate schedule_cpu_flattened(SchedulingContext *context, Schedule schedule);

#endif
