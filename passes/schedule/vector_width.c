#include "passes/schedule/vector_width.h"

#include <math.h>

#include "ir/access.h"
#include "ir/staging.h"
#include "passes/schedule/schedule.h"

enum { WIDEST_ACCESS = 16, SECTOR = 32, SHORTEST_PEELED_ROW = 256 };

// Between neighbouring elements, or -1 if that varies.
static int64_t step_of(const Planner *planner, const Schedule *schedule, const Value *access) {
  const Expr *stride = schedule_lane_stride(planner->algebra, schedule, access->index);
  return stride ? planned_value(planner, stride) : -1;
}

static bool is_streamed(const Schedule *schedule, const Value *value) {
  return value_is_access(value) && access_is_streamed(schedule, value);
}

// How any thread's vector lies among the axes.
static LoopMap map_of_a_vector(Algebra *algebra, const Body *body, const Schedule *schedule) {
  enum { SLOT_ROW = SLOT_COUNTER, SLOT_VECTOR, SLOT_HEAD };
  LoopMap loop_map = {.algebra = algebra, .body = body, .width = schedule->width};
  AxisList others = schedule->vectors_across_rows ? schedule->along : schedule->rows;
  loop_map_add(&loop_map, others,
               expr_variable(algebra, SLOT_ROW, axes_extent(algebra, body, others)));
  const Expr *lanes = expr_constant(algebra, schedule->width);
  const Expr *vectors = expr_div(algebra, axes_extent(algebra, body, schedule->vectored), lanes);
  const Expr *position =
      expr_add(algebra, expr_mul(algebra, expr_variable(algebra, SLOT_VECTOR, vectors), lanes),
               expr_variable(algebra, SLOT_LANE, lanes));
  if (schedule->peeled_for) {
    LoopMap start = loop_map;
    loop_map_add(&start, schedule->vectored, expr_constant(algebra, 0));
    loop_map.head_modulo_width =
        expr_times(algebra, bind_index(&start, schedule->peeled_for->index), -1);
    loop_map.head = expr_variable(algebra, SLOT_HEAD, expr_times(algebra, lanes, SECTOR_VECTORS));
    position = expr_add(algebra, position, loop_map.head);
  }
  loop_map_add(&loop_map, schedule->vectored, position);
  return loop_map;
}

static bool moves_whole_vectors(const Planner *planner, const Body *body,
                                const Schedule *schedule) {
  LoopMap loop_map = map_of_a_vector(planner->algebra, body, schedule);
  ARRAY_EACH (each, body->values) {
    const Value *value = *each;
    if (!is_streamed(schedule, value) || step_of(planner, schedule, value) != 1) continue;
    const Expr *index = bind_index(&loop_map, value->index);
    bool may_shift =
        value->kind == VALUE_LOAD &&
        aligned_span(planner->algebra, index, schedule->width,
                     shape_elements(planner->algebra, value->node->shape), value->narrow);
    if (lane_stride(planner->algebra, index) != 1 ||
        (!may_shift && vector_alignment(&loop_map, index) < schedule->width))
      return false;
    // A loaded index is opaque, so only its axes tell whether lanes may differ in it.
    for (Variables left = index->variables & (VARIABLE(MAX_AXES) - 1); left; left &= left - 1) {
      int axis = __builtin_ctz(left);
      if (has_lane(
              bind_index(&loop_map, expr_variable(planner->algebra, axis, body->extents[axis]))))
        return false;
    }
    for (int i = 0; !may_shift && i < value->guard_count; i++)
      if (has_lane(bind_test(&loop_map, value->guards[i]))) return false;
  }
  return true;
}

const Expr *block_extent(Algebra *algebra, const Body *body) {
  int count = __builtin_popcount(body->block);
  return axes_extent(algebra, body, axes_range(body->reduced, body->reduced.count - count, count));
}

// A ragged loop lies outside a vector's. What follows a selection may loop over its results
// without looping inside the row.
static bool nests_inside_rows(const Body *body) {
  Variables nested = axes_set(body->nested) & ~body->ragged;
  if (!body_selects(body)) return nested;
  ARRAY_EACH (value, body->values)
    if ((*value)->axes & nested && (*value)->axes & axes_set(body->reduced)) return true;
  return false;
}

void choose_vector_width(const Planner *planner, const Body *body, Schedule *schedule,
                         bool may_peel) {
  schedule->width = 1;
  schedule->peeled_for = NULL;
  // A nested loop would lie inside the vector's, and could not move it whole.
  bool nests = nests_inside_rows(body);
  schedule->nested_vectors = nests && body->nested.count == 1 && !planner->options->unaligned;
  if (planner->options->unaligned || schedule_lane_axis(schedule) < 0 || nests) return;
  // Every element of a vector needs room among a selection's candidates.
  int64_t widest = body_selects(body) ? 2 : 0;
  const Value *contiguous = NULL;
  ARRAY_EACH (each, body->values) {
    const Value *value = *each;
    int64_t step = is_streamed(schedule, value) ? step_of(planner, schedule, value) : 0;
    if (step != 1 && step != 2 && step != 4) continue;
    widest = larger(widest, step * dtype_bytes(value->narrow));
    if (step == 1 && !contiguous && !value->arg_count) contiguous = value;
  }
  const Expr *length = axes_extent(planner->algebra, body, schedule->vectored);
  int64_t planned = planned_value(planner, length);
  may_peel &= !body->ragged && planned * widest >= SHORTEST_PEELED_ROW;
  int64_t block = body->block ? expr_divisor(block_extent(planner->algebra, body)) : 0;
  for (schedule->width = widest ? (int)larger(1, WIDEST_ACCESS / widest) : 4; schedule->width > 1;
       schedule->width /= 2) {
    bool even = expr_divisor(length) % schedule->width == 0;
    schedule->peeled_for = NULL;
    if (block % schedule->width || (!even && !may_peel)) continue;
    if (moves_whole_vectors(planner, body, schedule)) return;
    schedule->peeled_for = may_peel ? contiguous : NULL;
    if (schedule->peeled_for && moves_whole_vectors(planner, body, schedule)) return;
  }
  schedule->peeled_for = NULL;
}

// The bytes of the sectors that a contiguous access touches, over those that it uses. It lies in
// runs: as far as its axes merge, and no further than the threads that lie side by side.
static double spread_of_runs(const Planner *planner, const Part *part, const Value *access,
                             double side_by_side) {
  const Schedule *schedule = &part->schedule;
  AxisList axes = schedule->vectored;
  int count = axes_merged_in(planner->algebra, part->body, access->index, axes);
  int64_t size = dtype_bytes(access->narrow),
          run = size *
                planned_value(planner, axes_extent(planner->algebra, part->body,
                                                   axes_range(axes, axes.count - count, count)));
  // A short row's threads each take a few elements in turn, from all over it.
  bool in_turns = !schedule->vectors_across_rows && schedule->rows.count && run < 4 * SECTOR &&
                  schedule_trips(schedule, LOOP_UNROLLED, ALONG_ROWS) > 1;
  int64_t turn = size * schedule->width * schedule_trips(schedule, LOOP_THREAD, ALONG_ROWS);
  if (count == axes.count && !in_turns) return fmax(1, SECTOR / ((double)size * side_by_side));
  double straddling = (double)(SECTOR - greatest_common_divisor(run, SECTOR));
  return 1 + straddling / (double)larger(1, in_turns ? smaller(run, turn) : run);
}

double sector_efficiency(const Planner *planner, const Part *part) {
  double used = 0, touched = 0;
  if (schedule_lane_axis(&part->schedule) < 0) return 1;
  // A narrow strip of columns takes only part of each sector.
  double side_by_side = part->schedule.vectors_across_rows && part->body->scans
                            ? (double)schedule_rows_per_block(&part->schedule)
                            : SECTOR;
  ARRAY_EACH (sweep, part->sweeps) {
    ARRAY_EACH (each, sweep->each) {
      const Value *value = *each;
      if (!is_streamed(&part->schedule, value)) continue;
      int64_t step = step_of(planner, &part->schedule, value);
      double bytes = dtype_bytes(value->narrow);
      used += bytes;
      // Accesses that interleave fill each other's gaps.
      int sharers = 0;
      for (int i = 0; step > 1 && i < sweep->each.count; i++)
        sharers += sweep->each.items[i]->node == value->node;
      double spread = step < 0 ? 2 : fmax(1, (double)step / fmax(1, sharers));
      if (step == 1) spread = spread_of_runs(planner, part, value, side_by_side);
      bool tiled = part_transposes(part, value) || part_stages(planner->algebra, part, value);
      touched += tiled ? bytes : fmin(SECTOR, bytes * spread);
    }
  }
  return touched > 0 ? used / touched : 1;
}
