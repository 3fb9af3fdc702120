// The same job, once for each value of a dim, const or type.
#ifndef FUSEC_DRIVER_SWEEP_H
#define FUSEC_DRIVER_SWEEP_H

#include "driver/job.h"
#include "runtime/report/render.h"

typedef struct {
  const char *name;
  ARRAY(const char *) values;
} SweepValues;

// Reads NAME=a,b,c. An item may be a range of integers, a..b, which doubles from a and ends at b.
bool sweep_parse(Arena *arena, const char *text, SweepValues *values, Diagnostics *diagnostics);

// The job, with one more define. It replaces any of the same name.
Job job_with_define(Arena *arena, const Job *job, Define define);

// Stops at the first value that gives no report.
bool sweep_run(Arena *arena, const Job *job, const SweepValues *values, Sweep *sweep,
               Diagnostics *diagnostics);

#endif
