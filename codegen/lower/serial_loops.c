// Loops that take as many trips as they need, and what is left over when their steps are wide.
#include "codegen/lower/nest.h"
#include "ir/cuts.h"
#include "support/integers.h"

// The elements of the range that are before its end.
static const Expr *range_length(Nest *nest, const Range *range) {
  Algebra *algebra = nest->algebra;
  const Expr *left = expr_sub(algebra, range->end, range->position);
  if (!range->span) return left;
  if (range->exact) return number(nest, range->span);
  // Counting in units of their common factor keeps it in view.
  int64_t unit = greatest_common_divisor(expr_divisor(left), range->span),
          most = range->span / unit;
  left = expr_exact_div(algebra, left, number(nest, unit));
  return expr_times(
      algebra, kir_min(nest->kir, "left", left, number(nest, most), number(nest, most + 1)), unit);
}

// Walks a step's copy for the interior, and leaves the cursor in the branch for the edges.
static void walk_interior(Nest *nest, Point point, const Loop *loop, const Job *job) {
  Cursor outside = nest->kir->cursor;
  Tests tests = {0};
  ARRAY_EACH (test, nest->sweep->interior) {
    int64_t stride = schedule_lane_stride(nest->algebra, nest->schedule, *test)->constant;
    ARRAY_PUSH(nest->arena, tests,
               expr_plus(nest->algebra, bind_at(nest, &point, *test),
                         stride < 0 ? stride * (loop->step - 1) : 0));
  }
  kir_open(nest->kir, (Instruction){KIR_IF, .tests = tests});
  point.in_interior = true;
  point.values = arena_copy(nest->arena, point.values,
                            sizeof *point.values * (size_t)nest->body->values.count);
  walk(nest, point, *job);
  nest->kir->cursor = outside;
  kir_open(nest->kir, (Instruction){.kind = KIR_ELSE});
}

// Takes trips [first, end). They are `exact` if no step passes the end of the range.
static void take_steps(Nest *nest, Point point, const Loop *loop, const Job *job, const Expr *first,
                       const Expr *end, bool exact) {
  Algebra *algebra = nest->algebra;
  Kir *kir = nest->kir;
  Cursor outside = kir->cursor;
  Range *range = range_of(&point, loop->dimension);
  const Expr *trips = expr_sub(algebra, end, first), *counter = first;
  if (expr_is(trips, 0)) return;
  bool walks_run = job->is_sweep && kir->lanes && loop->tail == TAIL_REMAINDER &&
                   runs_along(loop, axes_set(nest->schedule->vectored)),
       is_innermost = walks_run && point.whole_steps;
  if (!expr_is(trips, 1)) {
    Instruction *opened =
        kir_open(kir, (Instruction){KIR_FOR, .scalar = true, .name = loop->name,
                                    .loop = LOOP_SERIAL, .index = first, .limit = end});
    const Expr *covered = range->span ? number(nest, range->span) : loop->dimension.extent;
    counter = kir_atom(kir, opened,
                       expr_is_constant(end) ? end : expr_ceil_div(algebra, covered, loop->step));
    if (is_innermost && nest->sweep->stages) {
      opened->stage = nest->sweep->stage_count;
      opened->constant.integer = nest->sweep->stage_vectors * nest->schedule->width / loop->step;
    }
    if (point.fence) point.fence = kir_add(kir, (Instruction){.kind = KIR_FENCE});
    point.outer_fence = NULL;
    point.in_serial_loop = true;
  }
  range->position = expr_add(algebra, range->position, expr_times(algebra, counter, loop->step));
  range->offset = expr_add(algebra, range->offset, expr_times(algebra, counter, loop->step));
  range->span = loop->step;
  range->exact = exact;
  range->inside = true;
  point.values = arena_copy(nest->arena, point.values,
                            sizeof *point.values * (size_t)nest->body->values.count);
  if (walks_run) prefetch_for_step(nest, &point, loop->step);
  if (is_innermost && nest->sweep->interior.count) walk_interior(nest, point, loop, job);
  bool sums_apart = loop->subtotal && !expr_is(trips, 1);
  if (sums_apart) begin_subtotals(nest, &point, loop, job->reductions);
  walk(nest, point, *job);
  if (sums_apart) end_subtotals(nest, &point, loop, job->reductions);
  kir->cursor = outside;
}

// Likewise, in as many loops as the sweep's cuts ask for.
static void take_segments(Nest *nest, Point point, const Loop *loop, const Job *job,
                          const Expr *first, const Expr *end, bool exact) {
  const Range *range = range_of(&point, loop->dimension);
  if (!job->is_sweep || !nest->sweep->cuts_at_tests ||
      !runs_along(loop, axes_set(nest->schedule->vectored)) || !expr_is(range->position, 0) ||
      !expr_is_constant(first) || !expr_is_constant(end)) {
    take_steps(nest, point, loop, job, first, end, exact);
    return;
  }
  Positions cuts = sweep_turning_points(nest->arena, nest->part, nest->sweep);
  for (int64_t from = first->constant, to; from < end->constant; from = to) {
    to = end_of_segment(cuts, loop->step, from, end->constant);
    point.segment_start = from * loop->step;
    point.segment_end = smaller(to * loop->step, loop->dimension.extent->constant);
    take_steps(nest, point, loop, job, number(nest, from), number(nest, to), exact);
  }
}

// The range becomes first the `head` and then the rest, so that one copy of the code serves both.
static const Expr *peel(Nest *nest, Point *point, Range *range, const Expr *head,
                        const Expr *length) {
  Algebra *algebra = nest->algebra;
  const Expr *bound =
      expr_plus(algebra, range->span ? number(nest, range->span) : range->dimension.extent, 1);
  const Expr *aligned = kir_open_loop(nest->kir, "aligned", LOOP_SERIAL, number(nest, 2), NULL);
  const Expr *skipped = kir_let(nest->kir, "skipped", expr_mul(algebra, aligned, head), bound);
  const Expr *more =
      expr_mul(algebra, aligned, expr_sub(algebra, length, expr_times(algebra, head, 2)));
  length = kir_let(nest->kir, "length", expr_add(algebra, head, more), bound);
  range->position = expr_add(algebra, range->position, skipped);
  range->offset = expr_add(algebra, range->offset, skipped);
  range->end = expr_add(algebra, range->position, length);
  point->peeled = true;
  return length;
}

// Drops the dimension's unrolled loops, and returns the step of those that are left.
static int64_t roll_up(const Nest *nest, Point *point, Dimension dimension) {
  int64_t step = 1;
  point->pending = pending_without(nest, point, dimension, 1U << LOOP_UNROLLED);
  for (int i = point->pending.count - 1; i >= 0; i--) {
    Loop *loop = &point->pending.items[i];
    if (!dimension_equal(loop->dimension, dimension)) continue;
    loop->step = step;
    step *= loop->trips;
  }
  return step;
}

// Takes whole steps, and then what is left, as the loop's tail says.
static void cover_range(Nest *nest, Point point, Loop loop, const Job *job, const Expr *length,
                        bool in_lanes) {
  Algebra *algebra = nest->algebra;
  Range *range = range_of(&point, loop.dimension);
  const Expr *done = number(nest, 0);
  if (loop.tail == TAIL_REMAINDER && !point.cold) {
    Point whole = point;
    const Expr *head =
        in_lanes ? choose_streamed_store(nest, &whole, job, length, range->span) : NULL;
    int64_t unit = in_lanes ? whole_step_unit(nest, &whole, loop.step) : loop.step;
    if (head) {
      length = peel(nest, &whole, range_of(&whole, loop.dimension), head, length);
      *range = *range_of(&whole, loop.dimension);
    }
    whole.whole_steps = in_lanes;
    done = expr_times(algebra, expr_div(algebra, length, number(nest, unit)), unit / loop.step);
    take_segments(nest, whole, &loop, job, number(nest, 0), done, true);
    if (expr_divisor(length) % unit == 0) return;
    done = expr_times(algebra, done, loop.step);
    point.cold = true;
  }
  if (loop.tail == TAIL_REMAINDER) loop.step = roll_up(nest, &point, loop.dimension);
  if (range->span % loop.step) range->end = expr_add(algebra, range->position, length);
  take_segments(nest, point, &loop, job, expr_exact_div(algebra, done, number(nest, loop.step)),
                expr_ceil_div(algebra, length, loop.step), expr_divisor(length) % loop.step == 0);
}

void enter_serial_loop(Nest *nest, Point point, Loop loop, const Job *job) {
  bool sums = false;
  ARRAY_EACH (reduction, job->reductions)
    sums |= runs_along(&loop, nest->accumulators[(*reduction)->id]->over);
  // Each strip is peeled by itself, so a sweep with no sum may need the strips too.
  if (loop.subtotal && !sums && !sweeps_cut_alike(nest)) {
    walk(nest, point, *job);
    return;
  }
  Range *range = range_of(&point, loop.dimension);
  cut_ragged_range(nest, &point, range);
  const Expr *length = range_length(nest, range);
  bool in_lanes = nest->kir->lanes && runs_along(&loop, axes_set(nest->schedule->vectored)),
       is_run = in_lanes && loop.tail == TAIL_REMAINDER;
  Cursor outside = nest->kir->cursor;
  if (is_run) begin_buffered_runs(nest, &point, job, length);
  cover_range(nest, point, loop, job, length, in_lanes);
  nest->kir->cursor = outside;
  if (is_run) end_buffered_runs(nest, job, length);
}

// The elements before the first aligned vector and after the last go one to a thread, which keeps
// tests off the main path.
int split_into_pieces(Nest *nest, const Point *point, Point *pieces) {
  Algebra *algebra = nest->algebra;
  const Loop *vector = loops_find(point->pending, LOOP_VECTOR);
  pieces[WHOLE_VECTORS] = pieces[ODD_ELEMENTS] = *point;
  if (!vector || vector->tail != TAIL_REMAINDER) return 1;
  Dimension along = vector->dimension;
  Point *odd = &pieces[ODD_ELEMENTS];
  Range *range = range_of(pieces, along), *ends = range_of(odd, along);
  const Expr *zero = number(nest, 0), *head = zero;
  int width = vector->trips, sector = SECTOR_VECTORS * width, most = width - 1;
  *ends = (Range){along, zero, along.extent, .shift = zero, .offset = zero, .slot = zero};
  if (nest->schedule->peeled_for) {
    const Expr *start = bind_at(nest, odd, nest->schedule->peeled_for->index),
               *period = number(nest, sector);
    head = expr_mod(algebra, expr_sub(algebra, period, expr_mod(algebra, start, period)), period);
    head = kir_min(nest->kir, "head", head, along.extent, period);
    if (!expr_is(head, 0)) odd->head = head;
    if (!expr_is_constant(head)) pieces->head = head;
    pieces->head_modulo_width = expr_times(algebra, start, -1);
    most += sector - 1;
  }
  const Expr *vectors =
      expr_div(algebra, expr_sub(algebra, along.extent, head), number(nest, width));
  range->end = ends->shift = expr_times(
      algebra, kir_let(nest->kir, "vectors", vectors, expr_plus(algebra, along.extent, 1)), width);
  range->shift = head;
  range->exact = range->inside = false;
  ends->end = expr_sub(algebra, along.extent, range->end);

  Loop threads = *schedule_team(nest->schedule);
  threads.step = 1;
  odd->piece = ODD_ELEMENTS;
  odd->pending = pending_without(nest, point, along, ~0U);
  ARRAY_PUSH(nest->arena, odd->pending,
             (Loop){"t", LOOP_UNROLLED, along, threads.trips,
                    .trips = (most + threads.trips - 1) / threads.trips});
  ARRAY_PUSH(nest->arena, odd->pending, threads);
  return expr_is(ends->end, 0) ? 1 : PIECES;
}
