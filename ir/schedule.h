// How a body's points are walked: a tree of loops.
//
// The `outer` loops hand out rows, which are independent. Within them each sweep over a row is a
// branch of `inner` loops, and a reduction with an axis of its own has `nested` ones. Each loop
// strip-mines what the last loop on its dimension has left: it advances `step` elements a trip.
#ifndef FUSEC_IR_SCHEDULE_H
#define FUSEC_IR_SCHEDULE_H

#include "ir/body.h"

// Axes that are walked as one, in row-major order.
typedef struct {
  AxisList axes;
  const Expr *extent;
  bool swept; // It runs along a row.
} Dimension;

typedef enum {
  // The hardware runs the trips of these side by side.
  LOOP_GRID, // A GPU's blocks, or a CPU's tasks.
  LOOP_CLUSTER,
  LOOP_THREAD,
  LOOP_LANE, // Of a CPU's vectors.
  // These are loops in the code.
  LOOP_SERIAL,
  LOOP_UNROLLED,
  LOOP_VECTOR, // Unrolled, over the neighbouring elements that a GPU thread moves at once.
} LoopKind;

// What a loop does where its steps do not divide the dimension.
typedef enum {
  TAIL_GUARD,     // Points past the end are skipped.
  TAIL_REMAINDER, // Whole steps go untested, and a second, narrower loop takes the rest.
  TAIL_CLAMP,     // Threads past the end repeat the last point, so as to reach every barrier.
} Tail;

typedef struct {
  const char *name; // Of its counter.
  LoopKind kind;
  Dimension dimension;
  int64_t step;
  int trips;          // 0 for a grid or a serial loop, which takes as many as it needs.
  int thread_stride;  // Between the numbers of the threads that take neighbouring trips.
  const Expr *blocks; // The trips of a grid or a cluster.
  Tail tail;
  bool subtotal;     // Each trip sums apart, which keeps a long sum accurate.
  bool groups_terms; // Reductions take the terms of all its trips at once.
  bool spread;       // Its trips walk far-apart shares of the range, which memory serves faster.
  bool interleaved;  // Its two trips take the even and the odd elements of two vectors.
} Loop;

typedef ARRAY(Loop) Loops; // Outermost first.

// Where a value waits between the loops that make it and those that use it.
typedef enum { PLACE_NONE, PLACE_REGISTERS, PLACE_SHARED, PLACE_CACHE } Place;

typedef struct {
  AxisList rows, along;     // The axes that tell rows apart, and those that a sweep walks.
  AxisList vectored;        // The dimension that vectors lie in.
  bool vectors_across_rows; // It is one of the rows', so each lane reduces a column of its own.
  int width;                // Elements in a vector.
  Loops outer, inner, nested;
  Place residence; // Of a row between sweeps.
  // On a GPU, an access whose vectors are aligned by peeling a row's first elements, or NULL.
  const Value *peeled_for;
  bool staged;       // Strided accesses go through tiles, as ir/staging.h describes.
  bool non_temporal; // A GPU's loads leave the cache first, and a CPU's stores bypass it.

  // On a GPU:
  int shared_bytes;    // Dynamic.
  int min_blocks;      // That an SM must have the registers for, or 0 to let the compiler decide.
  bool early_loads;    // A step issues all its loads before it computes.
  bool nested_vectors; // A thread's vectors lie along the one nested axis instead.

  // On a CPU:
  AxisList flattened; // The run's last axes, if some loads are compacted along them.
  bool prefetches;    // Loads are fetched before they are needed:
  int rows_ahead;     // this many rows before, or if that is 0, a little further along the row.
} Schedule;

// The dimension of a split reduction's partial states has this axis, which no value does.
enum { AXIS_OF_PARTIALS = MAX_AXES };

const char *loop_kind_name(LoopKind kind);
const char *place_name(Place place);

static inline bool loop_is_hardware(const Loop *loop) { return loop->kind < LOOP_SERIAL; }

static inline bool dimension_equal(Dimension a, Dimension b) {
  return a.swept == b.swept && axes_set(a.axes) == axes_set(b.axes);
}

// The axes that may differ from one of its trips to the next.
Variables loop_axes(Algebra *algebra, const Body *body, const Loop *loop);

// The last loop of this kind, or NULL.
const Loop *loops_find(Loops loops, LoopKind kind);

typedef enum { ACROSS_ROWS = 1, ALONG_ROWS = 2, EITHER_WAY = 3 } Direction;

// The product of the fixed trips of the outer and inner loops of this kind.
int schedule_trips(const Schedule *schedule, LoopKind kind, Direction direction);
// Likewise, of the grid and its clusters. Along rows, that is the chunks in each.
const Expr *schedule_blocks(Algebra *algebra, const Schedule *schedule, Direction direction);
// The rows that one block or task takes.
int64_t schedule_rows_per_block(const Schedule *schedule);

static inline bool schedule_is_simd(const Schedule *schedule) {
  return loops_find(schedule->inner, LOOP_LANE);
}

// The loop over the lanes or threads that share a row.
static inline const Loop *schedule_team(const Schedule *schedule) {
  return loops_find(schedule->inner, schedule_is_simd(schedule) ? LOOP_LANE : LOOP_THREAD);
}

static inline Variables schedule_axes(const Schedule *schedule) {
  return axes_set(schedule->rows) | axes_set(schedule->along);
}

// The axis between neighbouring lanes, or -1.
static inline int schedule_lane_axis(const Schedule *schedule) {
  return schedule->vectored.count ? schedule->vectored.slots[schedule->vectored.count - 1] : -1;
}

// Whether this load or store lacks an axis, so that its elements are each touched more than once.
static inline bool access_is_broadcast(const Schedule *schedule, const Value *access) {
  return (schedule_axes(schedule) & ~access->axes) != 0;
}

// Whether vectors of it keep coming from memory, so that the schedule should be shaped for it.
static inline bool access_is_streamed(const Schedule *schedule, const Value *access) {
  int axis = schedule_lane_axis(schedule);
  return !access_is_broadcast(schedule, access) ||
         (access->large && axis >= 0 && access->axes & axes_set(schedule->along) &&
          access->axes & VARIABLE(axis));
}

// The elements between an index's values in neighbouring lanes, or NULL if that varies.
const Expr *schedule_lane_stride(Algebra *algebra, const Schedule *schedule, const Expr *index);

#endif
