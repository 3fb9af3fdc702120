// Where a CPU's run is cut, so that a padding's or a concat's tests are settled in most of its
// steps.
#ifndef FUSEC_IR_CUTS_H
#define FUSEC_IR_CUTS_H

#include "ir/kernel.h"

// The position along a run of fixed length at which a test of nothing else changes its result, or
// NO_TURNING_POINT. It holds from there on if `*rises`, and otherwise before.
enum { NO_TURNING_POINT = INT32_MIN };
int64_t turning_point(const Part *part, const Expr *test, bool *rises);
// Those of a sweep's tests that lie within its run.
typedef ARRAY(int64_t) Positions;
Positions sweep_turning_points(Arena *arena, const Part *part, const Sweep *sweep);
// Of steps [first, end), those before this share a copy: one that straddles a cut, or some that
// don't.
int64_t end_of_segment(Positions cuts, int64_t step, int64_t first, int64_t end);

#endif
