// The planner's schedules are a model's best guess. Tuning times the alternatives to each.
#ifndef FUSEC_DRIVER_TUNE_H
#define FUSEC_DRIVER_TUNE_H

#include "driver/job.h"

// Replaces `compiled` with a plan in which each group has its fastest schedule, and remembers
// which.
bool tune(Arena *arena, const Job *job, const Program *program, const Tensor *inputs,
          Compiled *compiled, Diagnostics *diagnostics);

// The job's options, with the alternatives that won for this program, these sizes and this device.
PlanOptions tuned_options(Arena *arena, const Job *job, const Program *program, FuseLevel fuse);

#endif
