// Scheduling one body for the target. Each target proposes a few schedules, and the cost model
// picks.
#ifndef FUSEC_PASSES_SCHEDULE_SCHEDULE_H
#define FUSEC_PASSES_SCHEDULE_SCHEDULE_H

#include "passes/body/lower.h"
#include "passes/cost/cost.h"
#include "passes/schedule/layouts.h"
#include "passes/schedule/sweeps.h"

typedef struct {
  Planner *planner;
  Arena *arena;   // For the candidates. The winner is copied out.
  Arena *lasting; // For the bodies and buffers that it may refer to.
  Nodes roots;
  Lowered forms[FORM_COUNT]; // Each is made when first wanted.
  int number;                // Of the body, among its group's.
  const Body *body;
  bool shares_launch, unrolls_records;
  Alternative alternative;
} SchedulingContext;

// A body's parts, one for each launch that it takes.
typedef struct {
  ARRAY(Part) parts;
  ARRAY(Tiling) tilings; // By part.
  ARRAY(const Expr *) guards;
  double seconds;
  Refusal refusal;
} Candidate;

Candidate schedule_for_cuda(SchedulingContext *context);
Candidate schedule_for_cpu(SchedulingContext *context);

// The same body with as few sweeps as the numerics allow.
const Body *online_body(SchedulingContext *context);

// Whether each of its points is independent of the others.
bool body_is_elementwise(const Body *body);

// A schedule with no loops yet. Its axes have the most contiguous last, and its vectors lie the way
// that most bytes favour. With no reduction along rows, it has row axes only if it needs tiles.
Schedule order_loops(const Planner *planner, const Body *body);
// The same, with its vectors the other way, if they may lie so.
bool may_turn_vectors(const Body *body, const Schedule *schedule);
Schedule with_vectors_turned(Schedule schedule);

// Whether they have a fixed number of points, from 2 to `broadest`.
bool axes_are_short(Algebra *algebra, const Body *body, AxisList axes, int64_t broadest);

// Where memory runs along axes of at most `broadest` points, lays the vectors along the others, to
// be staged. Returns false, and may spoil the schedule, if there are none.
bool order_for_staging(const Planner *planner, const Body *body, Schedule *schedule,
                       int64_t broadest);

// How many of the last axes every address treats as one.
int longest_run(Algebra *algebra, const Body *body, AxisList axes);

// The axis along which an access is contiguous, or -1.
int contiguous_axis(Algebra *algebra, const Value *access);

// Whether a part that is laid out in tiles had better read this value through one.
bool is_worth_transposing(Algebra *algebra, const Schedule *schedule, const Value *value);

// The bound to schedule for: the size itself, or for a dynamic one a round number of at least
// `least` that a new guard holds it under. INT64_MAX if the plan may have no guards.
int64_t size_bound(SchedulingContext *context, Candidate *candidate, const Expr *size,
                   int64_t least);

// Adds one part, or, where the tiling cuts reductions into chunks or runs them across rows, a part
// for each launch. `merging` tiles a launch that only merges states down the schedule's columns.
typedef Tiling Merging(const Body *body, Schedule *schedule, int64_t states);
void add_parts(SchedulingContext *context, Candidate *candidate, const Body *body,
               Schedule schedule, Tiling tiling, StoragePolicy policy, Merging *merging);

// The unroll factor that the context's alternative asks for.
static inline int64_t altered_unroll(const SchedulingContext *context, int64_t unroll) {
  return context->alternative == ALTERNATIVE_MORE_UNROLLED   ? 2 * unroll
         : context->alternative == ALTERNATIVE_LESS_UNROLLED ? (unroll + 1) / 2
                                                             : unroll;
}

// Sums the parts' times, and returns the quicker of the two.
Candidate pick_cheaper(const Planner *planner, Candidate best, Candidate candidate);

// The share of a CPU's threads that these tasks keep busy.
static inline double share_kept_busy(int64_t tasks, int threads) {
  return (double)larger(1, tasks) / (double)(divide_up(larger(1, tasks), threads) * threads);
}

#endif
