// One program, run on the interpreter, the CPU and the simulator, and judged.
#ifndef FUSEC_TESTS_RANDOM_TRIAL_H
#define FUSEC_TESTS_RANDOM_TRIAL_H

#include "driver/compile.h"

// The seed chooses the data, the card, the CPU's lanes and the planner's options.
typedef struct {
  uint64_t seed;
  unsigned devices, levels; // A bit for each DeviceKind, and for each FuseLevel.
} Trial;

typedef struct {
  bool failed;
  Trial least; // As little of the trial as shows the failure.
  char setting[256], reason[2048];
  // Of the elements that were compared, those that had to be one value, or lie within 1%.
  int64_t elements, exact, close;
  int kernels;
} Verdict;

// Runs in a process of its own, so that a crash or an endless loop is one more verdict.
Verdict trial_run(Trial trial, const char *text);

#endif
