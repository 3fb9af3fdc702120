// The walk, and the loops whose trips are fixed.
#include "codegen/lower/nest.h"

Range *range_of(const Point *point, Dimension dimension) {
  for (int i = 0; i < point->range_count; i++)
    if (dimension_equal(point->ranges[i].dimension, dimension)) return (Range *)&point->ranges[i];
  return NULL;
}

static void add_ranges(const Nest *nest, Point *point, Loops loops) {
  const Expr *zero = number(nest, 0);
  ARRAY_EACH (loop, loops) {
    const Expr *extent = loop->dimension.extent;
    if (range_of(point, loop->dimension)) continue;
    INVARIANT(point->range_count < MAX_DIMENSIONS);
    point->ranges[point->range_count++] =
        (Range){loop->dimension, zero,
                extent,          .inside = expr_is_constant(extent) && extent->constant,
                .shift = zero,   .offset = zero,
                .slot = zero};
  }
}

Point point_at_start(const Nest *nest) {
  Point point = {.values = NEW_ARRAY(nest->arena, Instruction *, nest->body->values.count)};
  add_ranges(nest, &point, nest->schedule->outer);
  return point_with_branch(nest, &point, nest->schedule->inner);
}

Point point_with_branch(const Nest *nest, const Point *point, Loops branch) {
  Point inner = *point;
  inner.root = point;
  inner.pending = (Loops){0};
  ARRAY_EACH (loop, branch) ARRAY_PUSH(nest->arena, inner.pending, *loop);
  ARRAY_EACH (loop, nest->schedule->nested) ARRAY_PUSH(nest->arena, inner.pending, *loop);
  add_ranges(nest, &inner, inner.pending);
  return inner;
}

Loops pending_without(const Nest *nest, const Point *point, Dimension dimension, unsigned kinds) {
  Loops rest = {0};
  ARRAY_EACH (loop, point->pending)
    if (!(kinds >> loop->kind & 1 && dimension_equal(loop->dimension, dimension)))
      ARRAY_PUSH(nest->arena, rest, *loop);
  return rest;
}

const Expr *thread_number(Nest *nest) {
  return kir_atom(nest->kir, kir_symbol(nest->kir, "threadIdx.x"),
                  number(nest, nest->launch->threads));
}

const Expr *hardware_counter(Nest *nest, const Loop *loop) {
  Algebra *algebra = nest->algebra;
  const Expr *trips = number(nest, loop->trips);
  if (loop->kind == LOOP_LANE) return expr_variable(algebra, SLOT_LANE, trips);
  if (loop->kind == LOOP_THREAD) {
    const Expr *group = expr_div(algebra, thread_number(nest), number(nest, loop->thread_stride));
    return kir_let(nest->kir, loop->name, expr_mod(algebra, group, trips), trips);
  }
  int place = 0;
  while (!dimension_equal(nest->schedule->outer.items[place].dimension, loop->dimension)) place++;
  return nest->block_counters[place];
}

int unrolled_trips(const Point *point, Dimension dimension) {
  int trips = 1;
  ARRAY_EACH (loop, point->pending)
    if (loop->kind >= LOOP_UNROLLED && dimension_equal(loop->dimension, dimension))
      trips *= loop->trips;
  return trips;
}

static bool is_pending(const Point *point, Dimension dimension, LoopKind kind) {
  ARRAY_EACH (loop, point->pending)
    if (loop->kind == kind && dimension_equal(loop->dimension, dimension)) return true;
  return false;
}

static void advance(Nest *nest, Point *point, const Loop *loop, const Expr *counter) {
  Algebra *algebra = nest->algebra;
  Range *range = range_of(point, loop->dimension);
  const Expr *left = expr_sub(algebra, range->end, range->position);
  if (loop->kind == LOOP_GRID) {
    range->inside = loop->blocks == expr_ceil_div(algebra, left, loop->step);
    range->exact = range->inside && expr_divisor(left) % loop->step == 0;
  } else {
    range->exact |= expr_is_constant(left) && left->constant >= loop->trips * loop->step;
    range->inside = range->exact || (range->inside && loop->trips == 1);
  }
  range->span = loop->step;
  range->position = expr_add(algebra, range->position, expr_times(algebra, counter, loop->step));
  // Even and odd elements are kept as the vectors that they come in.
  int64_t stride = loop->interleaved         ? nest->schedule->width
                   : loop->kind == LOOP_LANE ? 1
                                             : loop->step;
  range->offset = expr_add(algebra, range->offset, expr_times(algebra, counter, stride));
  if (!loop_is_hardware(loop))
    range->slot = expr_add(algebra, range->slot,
                           expr_times(algebra, counter, unrolled_trips(point, loop->dimension)));
}

// Names the position that a dimension's last thread loop has reached, and deals with its tail.
static void guard_thread(Nest *nest, Point *point, const Loop *loop) {
  enum { WARP = 32 };
  Algebra *algebra = nest->algebra;
  Range *range = range_of(point, loop->dimension);
  bool has_vectors = axes_set(loop->dimension.axes) == axes_set(nest->schedule->vectored) ||
                     is_pending(point, loop->dimension, LOOP_VECTOR);
  const char *name = has_vectors             ? "i"
                     : loop->dimension.swept ? "j"
                     : loop->step > 1        ? "group"
                                             : "row";
  const Expr *bound = expr_ceil_div(algebra, loop->dimension.extent, loop->step);
  const Expr *last = expr_plus(algebra, expr_ceil_div(algebra, range->end, loop->step), -1);
  bool clamps = loop->tail == TAIL_CLAMP && !range->inside;
  const Expr *step = expr_exact_div(algebra, range->position, number(nest, loop->step));
  step = kir_let(nest->kir, clamps ? "column" : name, step, bound);
  if (clamps) {
    point->is_real = expr_sub(algebra, last, step);
    step = kir_min(nest->kir, name, step, last, bound);
  } else if (!range->inside) {
    kir_open_if(nest->kir, expr_sub(algebra, last, step));
    int64_t in_warp = loop->thread_stride < WARP ? WARP / loop->thread_stride : 1;
    point->diverged |= expr_divisor(range->end) % (in_warp * loop->step);
  }
  range->position = expr_times(algebra, step, loop->step);
  if (point->piece != ODD_ELEMENTS || !point->head) return;
  Instruction *in_tail =
      kir_add(nest->kir, (Instruction){KIR_TEST, DTYPE_BOOL, DTYPE_BOOL, .name = "in_tail",
                                       .index = expr_sub(algebra, step, point->head)});
  range->shift = expr_mul(algebra, range->shift, kir_atom(nest->kir, in_tail, number(nest, 2)));
}

// Trip n of a step takes a row from the nth share of all the rows that whole steps cover.
static const Expr *spread(Nest *nest, const Point *point, const Loop *loop, const Expr *position,
                          const Expr *counter) {
  Algebra *algebra = nest->algebra;
  const Range *whole = range_of(point->root, loop->dimension);
  const Expr *trips = number(nest, loop->trips),
             *length = expr_sub(algebra, whole->end, whole->position);
  if (whole->span)
    length = kir_min(nest->kir, "rows", length, number(nest, whole->span),
                     number(nest, whole->span + 1));
  const Expr *steps = expr_exact_div(algebra, expr_sub(algebra, position, whole->position), trips);
  return expr_add(algebra, expr_add(algebra, whole->position, steps),
                  expr_mul(algebra, counter, expr_div(algebra, length, trips)));
}

static void enter_fixed_loop(Nest *nest, Point point, const Loop *loop, const Job *job) {
  Range *range = range_of(&point, loop->dimension);
  // Unrolling what seldom runs would only cost compile time, unless it subscripts registers.
  bool rolled = nest->kir->lanes && point.cold && runs_along(loop, axes_set(nest->body->nested));
  const Expr *counter = loop_is_hardware(loop) ? hardware_counter(nest, loop)
                                               : kir_open_loop(nest->kir, loop->name,
                                                               rolled ? LOOP_SERIAL : loop->kind,
                                                               number(nest, loop->trips), NULL);
  if (loop->interleaved) nest->kir->cursor.parent->interleaved = true;
  if (loop->kind == LOOP_LANE && !range->exact)
    point.active = kir_min(nest->kir, "count", expr_sub(nest->algebra, range->end, range->position),
                           number(nest, loop->trips), number(nest, loop->trips + 1));
  const Expr *before = range->position;
  advance(nest, &point, loop, counter);
  if (loop->spread && loop->trips > 1) {
    const Expr *position = spread(nest, &point, loop, before, counter);
    range->offset =
        expr_add(nest->algebra, range->offset, expr_sub(nest->algebra, position, range->position));
    range->position = position;
  }
  if (loop->kind == LOOP_LANE || loop->kind == LOOP_VECTOR)
    point.lane_axes = loop_axes(nest->algebra, nest->body, loop);
  if (loop->kind == LOOP_THREAD && !is_pending(&point, loop->dimension, LOOP_THREAD))
    guard_thread(nest, &point, loop);
  walk(nest, point, *job);
}

static void enter_loop(Nest *nest, const Point *point, const Loop *loop, const Job *job) {
  Cursor outside = nest->kir->cursor;
  Point inner = *point;
  inner.values = arena_copy(nest->arena, point->values,
                            sizeof *point->values * (size_t)nest->body->values.count);
  inner.pending = (Loops){0};
  ARRAY_EACH (other, point->pending)
    if (other != loop) ARRAY_PUSH(nest->arena, inner.pending, *other);
  Values grouped = begin_grouping(nest, point, loop, job->reductions);
  if (loop->kind == LOOP_SERIAL)
    enter_serial_loop(nest, inner, *loop, job);
  else
    enter_fixed_loop(nest, inner, loop, job);
  nest->kir->cursor = outside;
  end_grouping(nest, point, grouped);
  if (loop->kind == LOOP_THREAD) make_room(nest, job->reductions);
}

static Variables axes_of_terms(const Nest *nest, const Value *reduction) {
  return reduction->axes | nest->accumulators[reduction->id]->over;
}

// A reduction that does not vary in the loop takes its terms outside it, or it would take each
// again.
static Job without_invariant_reductions(Nest *nest, const Point *point, const Loop *loop, Job job) {
  Variables varying = loop_axes(nest->algebra, nest->body, loop);
  Values lists[2] = {0};
  ARRAY_EACH (each, job.reductions)
    ARRAY_PUSH(nest->arena, lists[(varying & axes_of_terms(nest, *each)) != 0], *each);
  if (lists[0].count) walk(nest, *point, (Job){.reductions = lists[0]});
  job.reductions = lists[1];
  return job;
}

static void walk_on(Nest *nest, Point point, Job job) {
  Variables axes = job.axes;
  ARRAY_EACH (reduction, job.reductions) axes |= axes_of_terms(nest, *reduction);
  ARRAY_EACH (goal, job.goals) axes |= (*goal)->axes;
  ARRAY_EACH (loop, point.pending) {
    if (job.axes != EVERY_LOOP && !(loop_axes(nest->algebra, nest->body, loop) & axes)) continue;
    if (loop->trips != 1) job = without_invariant_reductions(nest, &point, loop, job);
    // A ragged loop may take no trips, so no other goal can wait inside it.
    if (runs_along(loop, nest->body->ragged) && job.goals.count > 1)
      ARRAY_EACH (goal, job.goals) walk(nest, point, (Job){.goals = {goal, 1, 1}});
    else
      enter_loop(nest, &point, loop, &job);
    return;
  }
  ARRAY_EACH (reduction, job.reductions) {
    nest->kir->line = line_of(nest, *reduction);
    accumulate(nest, &point, *reduction);
  }
  nest->kir->line = 0;
  if (job.at_each_point) job.at_each_point(nest, &point, &job);
}

// Whether the loops to come that are not nested are just the unrolled terms of a CPU's columns.
static bool is_within_cpu_step(const Nest *nest, const Point *point) {
  bool unrolled = false;
  ARRAY_EACH (loop, point->pending) {
    if (runs_along(loop, axes_set(nest->body->nested))) continue;
    if (loop->kind != LOOP_UNROLLED) return false;
    unrolled = true;
  }
  return unrolled && nest->kir->lanes && nest->schedule->vectors_across_rows &&
         !nest->body->ragged && !nest->body->weighted;
}

void walk(Nest *nest, Point point, Job job) {
  Values weights = nest->body->weighted ? find_weights(nest, &point, &job) : (Values){0};
  job = lower_ready(nest, &point, job);
  if (job.is_sweep && is_within_cpu_step(nest, &point)) sum_together(nest, &point, &job);
  walk_on(nest, point, job);
  ARRAY_EACH (weight, weights) nest->kept[(*weight)->id].filled = false;
}

void for_each_point(Nest *nest, Point point, Variables axes, const Value *subject,
                    void (*at_each_point)(Nest *, Point *, const Job *)) {
  point.cold = true;
  point.fence = NULL;
  walk(nest, point, (Job){.axes = axes, .at_each_point = at_each_point, .subject = subject});
}
