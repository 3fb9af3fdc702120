// Schedules for a body whose sums are weighted by a running softmax, as attention's are. A step
// finds the weights of a few terms, and only then walks the axis that the weights lack.
#ifndef FUSEC_PASSES_SCHEDULE_WEIGHTED_SUMS_H
#define FUSEC_PASSES_SCHEDULE_WEIGHTED_SUMS_H

#include "passes/schedule/schedule.h"

Candidate schedule_weighted_sums(SchedulingContext *context);

#endif
