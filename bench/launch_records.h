// What bench/fit-cpu-costs reads: a line for each generated launch of a plan. It has the launch's
// name and lanes, its time and that predicted for its bytes, both in the unit of cpu.def, and then
// its count of each operation.
#ifndef FUSEC_BENCH_LAUNCH_RECORDS_H
#define FUSEC_BENCH_LAUNCH_RECORDS_H

#include <stdio.h>

#include "driver/run.h"

// The run must be on one thread. `best` is the best time that the whole plan has shown, which the
// launches' times are scaled down to.
void record_launches(Arena *arena, const Run *run, const Target *rates, double best,
                     const char *name, FILE *file);

#endif
