// What a plan does with its values, in words: those that a kernel reads, writes and keeps out of
// memory, and those that cross a boundary. Values that would read alike are counted, not repeated.
#ifndef FUSEC_RUNTIME_REPORT_VALUES_H
#define FUSEC_RUNTIME_REPORT_VALUES_H

#include "runtime/report/report.h"

// "x, 2 results of kernel 1 (12.0 MB)"
const char *show_operands(Arena *arena, const Plan *plan, const Launch *launch, bool written);

// The values that a launch keeps out of memory, and what that saves. NULL if there are none.
const char *show_intermediates(Arena *arena, const Launch *launch);

typedef struct {
  const char *what, *reason;
  const char *advice; // May be NULL.
  int times;
  bool same_cause_follows; // The next has this reason and advice, so that they can be given once.
} Crossing;
typedef ARRAY(Crossing) Crossings;

// All that one launch leaves in memory for another: the plan's boundaries, then partial results.
Crossings plan_crossings(Arena *arena, const Plan *plan);
const char *show_crossing(Arena *arena, const Crossing *crossing);

#endif
