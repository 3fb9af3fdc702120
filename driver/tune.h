// The planner's schedules are a model's best guess. Tuning times its other candidates as well.
#ifndef FUSEC_DRIVER_TUNE_H
#define FUSEC_DRIVER_TUNE_H

#include "driver/job.h"

// Replaces `compiled` with the fastest variant that gives the same results, and remembers which.
bool tune(Arena *arena, const Job *job, const Program *program, const Tensor *inputs,
          Compiled *compiled, Diagnostics *diagnostics);

// The variant that won for this program, these sizes and this device. 0 if it was never tuned.
int tune_recall(Arena *arena, const Job *job, const Program *program, FuseLevel fuse);

#endif
