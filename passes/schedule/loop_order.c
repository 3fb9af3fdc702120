// Which way a body's loops should run: so that most of its bytes are walked in address order.
#include <math.h>

#include "ir/access.h"
#include "ir/staging.h"
#include "passes/cost/traffic.h"
#include "passes/schedule/schedule.h"

enum { SHORTEST_TILE_SIDE = 8 };

int contiguous_axis(Algebra *algebra, const Value *access) {
  for (Variables left = access->index->variables; left; left &= left - 1) {
    const Expr *stride = expr_stride(algebra, access->index, __builtin_ctz(left));
    if (stride && expr_is(stride, 1)) return __builtin_ctz(left);
  }
  return -1;
}

int longest_run(Algebra *algebra, const Body *body, AxisList axes) {
  int run = axes.count > 0;
  while (run < axes.count && axes_merge_everywhere(algebra, body, axes.slots[axes.count - run - 1],
                                                   axes.slots[axes.count - run]))
    run++;
  return run;
}

static double stride_along(const Planner *planner, const Value *access, int slot) {
  const Expr *stride = expr_stride(planner->algebra, access->index, slot);
  return stride ? fabs((double)planned_value(planner, stride)) : -1;
}

static int densest_axis(const Planner *planner, const Value *access, Variables among) {
  int densest = -1;
  double least = 0;
  for (Variables left = access->index->variables & among; left; left &= left - 1) {
    double stride = stride_along(planner, access, __builtin_ctz(left));
    if (stride <= 0 || (densest >= 0 && stride > least)) continue;
    densest = __builtin_ctz(left);
    least = stride;
  }
  return densest;
}

static void sort_by_stride(const Planner *planner, AxisList *axes, const Value *access) {
  double strides[MAX_AXES];
  for (int i = 0; i < axes->count; i++) {
    int slot = (int)axes->slots[i];
    strides[slot] = access->axes & VARIABLE(slot) ? stride_along(planner, access, slot) : INFINITY;
    if (strides[slot] <= 0) return;
  }
  for (int i = 1; i < axes->count; i++)
    for (int j = i; j > 0 && strides[(int)axes->slots[j]] > strides[(int)axes->slots[j - 1]]; j--) {
      signed char moved = axes->slots[j];
      axes->slots[j] = axes->slots[j - 1];
      axes->slots[j - 1] = moved;
    }
}

static bool fits_tile(const Value *load, bool simd) { return simd || load->narrow != DTYPE_BOOL; }

// Brings last but one the axis in which some operand, unlike the rest, is contiguous.
static bool prepare_tiles(const Planner *planner, const Body *body, AxisList *axes, Variables all) {
  int inner = (int)axes->slots[axes->count - 1];
  if (planned_value(planner, body->extents[inner]) < SHORTEST_TILE_SIDE) return false;
  ARRAY_EACH (each, body->values) {
    const Value *value = *each;
    if (value->kind != VALUE_LOAD || value->axes != all || value->arg_count || value->guard_count)
      continue;
    int across = contiguous_axis(planner->algebra, value);
    if (across < 0 || across == inner ||
        !fits_tile(value, planner->options->target->kind == TARGET_CPU) ||
        planned_value(planner, body->extents[across]) < SHORTEST_TILE_SIDE)
      continue;
    for (int i = 0; i < axes->count - 2; i++)
      if (axes->slots[i] == across) {
        axes->slots[i] = axes->slots[i + 1];
        axes->slots[i + 1] = (signed char)across;
      }
    return true;
  }
  return false;
}

bool is_worth_transposing(Algebra *algebra, const Schedule *schedule, const Value *value) {
  return value->kind == VALUE_LOAD && value->axes == schedule_axes(schedule) && !value->arg_count &&
         !value->guard_count && fits_tile(value, schedule_is_simd(schedule)) &&
         contiguous_axis(algebra, value) == schedule->rows.slots[schedule->rows.count - 1];
}

// The axis that the most bytes can be walked along, and an access that is densest in it.
static int elect_innermost(const Planner *planner, const Body *body, const Value **leader) {
  Variables all = axes_set(body->parallel) | axes_set(body->reduced);
  int votes[MAX_AXES] = {0}, winner = -1;
  const Value *voters[MAX_AXES] = {0};
  ARRAY_EACH (each, body->values) {
    const Value *value = *each;
    bool votes_too = value->large && value->axes & axes_set(body->reduced);
    int axis = value_is_access(value) && (value->axes == all || votes_too)
                   ? densest_axis(planner, value, all)
                   : -1;
    // Where a gather's indices pick its neighbouring elements, no axis is dense.
    bool gathers = value->kind == VALUE_LOAD && value->arg_count;
    if (axis < 0 || (gathers && stride_along(planner, value, axis) > 1)) continue;
    // Scattered stores cost more than scattered loads, so they break ties. Along an axis that it
    // lacks, an operand is one element for a whole vector, which is as good as dense.
    for (Variables liked = VARIABLE(axis) | (all & ~value->axes); liked; liked &= liked - 1)
      votes[__builtin_ctz(liked)] += 4 * dtype_bytes(value->narrow) + (value->kind == VALUE_STORE);
    // A CPU streams whole rows out in any order, but reads well only in address order.
    bool leads = value->kind == VALUE_STORE && planner->options->target->kind == TARGET_CUDA;
    if (!voters[axis] || leads) voters[axis] = value;
    for (int slot = 0; slot < MAX_AXES; slot++)
      if (voters[slot] && (winner < 0 || votes[slot] > votes[winner])) winner = slot;
  }
  *leader = winner < 0 ? NULL : voters[winner];
  return winner;
}

// The threads or lanes that share a block or a selection, and the states of a column, lie along a
// row.
static bool must_be_rows(const Body *body) {
  return body->block || body_selects(body) || body_reduces(body, reduces_across_rows);
}

bool body_is_elementwise(const Body *body) {
  // A result for each row needs the rows, even if the reduction that made them went elsewhere.
  ARRAY_EACH (effect, body->effects)
    if ((*effect)->kind == VALUE_STORE && axes_set(body->reduced) & ~(*effect)->axes) return false;
  return !must_be_rows(body) && !body_reduces(body, reduces_row);
}

bool may_turn_vectors(const Body *body, const Schedule *schedule) {
  return !must_be_rows(body) && schedule->rows.count;
}

Schedule with_vectors_turned(Schedule schedule) {
  schedule.vectors_across_rows = !schedule.vectors_across_rows;
  schedule.vectored = schedule.vectors_across_rows ? schedule.rows : schedule.along;
  return schedule;
}

Schedule order_loops(const Planner *planner, const Body *body) {
  Schedule schedule = {.rows = body->parallel, .along = body->reduced, .width = 1};
  if (body_is_elementwise(body)) {
    AxisList all = axes_join(schedule.rows, schedule.along);
    int rows =
        all.count > 1 && prepare_tiles(planner, body, &all, axes_set(all)) ? all.count - 1 : 0;
    schedule.rows = axes_range(all, 0, rows);
    schedule.vectored = schedule.along = axes_range(all, rows, all.count - rows);
    return schedule;
  }
  const Value *leader;
  int winner = must_be_rows(body) ? -1 : elect_innermost(planner, body, &leader);
  if (winner >= 0) {
    sort_by_stride(planner, &schedule.rows, leader);
    if (!body->scans) sort_by_stride(planner, &schedule.along, leader);
    schedule.vectors_across_rows = axes_set(schedule.rows) & VARIABLE(winner);
    int fixed =
        schedule.vectors_across_rows ? longest_run(planner->algebra, body, schedule.rows) : 0;
    order_for_reuse(planner, body, &schedule, schedule.rows.count - fixed);
  }
  schedule.vectored = schedule.vectors_across_rows ? schedule.rows : schedule.along;
  return schedule;
}

bool axes_are_short(Algebra *algebra, const Body *body, AxisList axes, int64_t broadest) {
  const Expr *points = axes_extent(algebra, body, axes);
  return expr_is_constant(points) && points->constant >= 2 && points->constant <= broadest;
}

// The last run if that is short, or else a short axis along which an operand is contiguous.
static AxisList short_axes_among(Algebra *algebra, const Body *body, AxisList all,
                                 int64_t broadest) {
  int count = longest_run(algebra, body, all);
  AxisList axes = axes_range(all, all.count - count, count);
  ARRAY_EACH (value, body->values) {
    if (axes_are_short(algebra, body, axes, broadest)) break;
    int slot = value_is_access(*value) && (*value)->axes == axes_set(all)
                   ? contiguous_axis(algebra, *value)
                   : -1;
    if (slot >= 0 && slot != all.slots[all.count - 1]) axes = (AxisList){1, {(signed char)slot}};
  }
  return axes;
}

bool order_for_staging(const Planner *planner, const Body *body, Schedule *schedule,
                       int64_t broadest) {
  if (body->nested.count || body->ordered) return false;
  if (body_is_elementwise(body)) {
    AxisList all = axes_join(body->parallel, body->reduced);
    schedule->along = short_axes_among(planner->algebra, body, all, broadest);
    schedule->rows.count = 0;
    for (int i = 0; i < all.count; i++)
      if (!(axes_set(schedule->along) & VARIABLE(all.slots[i])))
        schedule->rows.slots[schedule->rows.count++] = all.slots[i];
  }
  if (!may_turn_vectors(body, schedule)) return false;
  *schedule = with_vectors_turned(*schedule);
  schedule->staged = true;
  return schedule->vectored.count &&
         axes_are_short(planner->algebra, body, staged_axes(schedule), broadest);
}
