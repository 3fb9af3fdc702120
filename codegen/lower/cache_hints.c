// What a CPU tells its caches: which lines it will want soon, and which stores it will not.
#include <stdlib.h>

#include "codegen/lower/nest.h"
#include "ir/staging.h"
#include "ir/streaming.h"
#include "support/integers.h"

enum { SHORTEST_STREAMED_RUN = 1024 };

static int line_elements(const Value *access) { return CACHE_LINE / dtype_bytes(access->narrow); }

// In memory. An access that goes through a tile or a write buffer has none.
static int64_t stride_of(const Nest *nest, const Value *access) {
  if (nest->tiles[access->id] || nest->write_buffers[access->id].memory) return NO_STRIDE;
  const Expr *stride = schedule_lane_stride(nest->algebra, nest->schedule, access->index);
  return stride && expr_is_constant(stride) ? stride->constant : NO_STRIDE;
}

static bool is_prefetched(const Nest *nest, const Value *load) {
  return nest->schedule->prefetches && storage_of(nest, load)->prefetched;
}

// A gathered row's place depends on loads of its own, so those are done for the coming row too.
static const Expr *start_of_coming_row(Nest *nest, const Point *point, const Value *load) {
  Algebra *algebra = nest->algebra;
  const Loop *rows = &ARRAY_LAST(nest->schedule->outer);
  while (rows->dimension.swept) rows--;
  Point coming = *point;
  Range *range = range_of(&coming, rows->dimension);
  const Expr *count = rows->dimension.extent;
  range->position = kir_min(nest->kir, "coming_row",
                            expr_plus(algebra, range->position, nest->schedule->rows_ahead),
                            expr_plus(algebra, count, -1), count);
  coming.values = NEW_ARRAY(nest->arena, Instruction *, nest->body->values.count);
  ARRAY_EACH (value, nest->body->values)
    if (!(*value)->axes) coming.values[(*value)->id] = point->values[(*value)->id];
  for (int i = 0; i < load->arg_count; i++)
    lower_ready(nest, &coming, (Job){.goals = {(const Value **)&load->args[i], 1, 1}});
  return bind_at(nest, &coming, load->index);
}

void find_prefetch_distances(Nest *nest, const Point *point) {
  ARRAY_EACH (each, nest->body->values) {
    const Value *load = *each;
    if (!is_prefetched(nest, load) || part_transposes(nest->part, load) ||
        nest->schedule->vectors_across_rows)
      continue;
    const Expr *start = nest->row_starts[load->id] = bind_at(nest, point, load->index);
    nest->distances[load->id] =
        nest->schedule->rows_ahead
            ? kir_let(nest->kir, name_of(nest, load, "ahead"),
                      expr_sub(nest->algebra, start_of_coming_row(nest, point, load), start),
                      number(nest, INT32_MAX))
            : number(nest, (stride_of(nest, load) < 0 ? -RUN_FETCH_DISTANCE : RUN_FETCH_DISTANCE) /
                               dtype_bytes(load->narrow));
  }
}

void prefetch_line(Nest *nest, const Value *access, const Expr *index) {
  kir_add(nest->kir, (Instruction){KIR_PREFETCH, .args = {parameter_of(nest, access->node, NULL)},
                                   .index = index, .stage = 1});
}

// Of a tile's side along this grid loop.
static int64_t side_length(const Nest *nest, const Loop *loop) {
  return smaller(loop->step, expr_value(loop->dimension.extent, nest->plan->options.dims));
}

// While this tile is read row by row, the next is fetched in the order that it lies in memory: a
// column at a time, each a few lines long.
static void prefetch_in_next_tile(Nest *nest, const Point *point, const Value *load,
                                  int64_t elements) {
  Algebra *algebra = nest->algebra;
  const Indexing *tile = nest->kept[load->id].indexings;
  Point next = *point;
  Range *across = &next.ranges[tile->dimensions[0].range],
        *along = &next.ranges[tile->dimensions[1].range];
  const Loop *chunks = loops_find(nest->schedule->outer, LOOP_GRID), *strips = chunks - 1;
  INVARIANT(dimension_equal(strips->dimension, across->dimension));
  const Expr *done =
      expr_add(algebra,
               expr_times(algebra, expr_sub(algebra, across->offset, tile->dimensions[0].origin),
                          side_length(nest, chunks)),
               expr_sub(algebra, along->offset, tile->dimensions[1].origin));

  // A strip's last tile is followed by the next strip's first.
  const Expr *chunk = expr_plus(algebra, hardware_counter(nest, chunks), 1),
             *wraps = kir_let(nest->kir, "wraps", expr_div(algebra, chunk, chunks->blocks),
                              number(nest, 2));
  const Expr *top = expr_times(algebra, expr_add(algebra, hardware_counter(nest, strips), wraps),
                               strips->step),
             *left = expr_times(algebra,
                                expr_sub(algebra, chunk, expr_mul(algebra, wraps, chunks->blocks)),
                                chunks->step);

  // A column that may start within a line reaches into one more.
  across->position = top;
  along->position = expr_plus(algebra, left, 1);
  int64_t line = line_elements(load), rows = larger(line, side_length(nest, strips)),
          lines =
              divide_up(rows, line) + (expr_divisor(bind_at(nest, &next, load->index)) % line != 0);
  const Expr *period = number(nest, lines),
             *first =
                 kir_let(nest->kir, "lines_done",
                         expr_div(algebra, expr_times(algebra, done, lines), number(nest, rows)),
                         number(nest, INT32_MAX));
  for (int i = 0; i < divide_up(elements * lines, rows); i++) {
    const Expr *own = expr_plus(algebra, first, i);
    across->position =
        expr_add(algebra, top, expr_times(algebra, expr_mod(algebra, own, period), line));
    along->position = expr_add(algebra, left, expr_div(algebra, own, period));
    prefetch_line(nest, load, bind_at(nest, &next, load->index));
  }
}

// A sweep that fetches a share of the coming row goes through that share as it does through its
// own.
static const Expr *place_in_coming_row(Nest *nest, const Point *point, const Value *load,
                                       int share) {
  Algebra *algebra = nest->algebra;
  const Expr *own = bind_at(nest, point, load->index), *start = nest->row_starts[load->id];
  if (share < FETCH_PARTS) {
    const Expr *parts = number(nest, FETCH_PARTS),
               *length = axes_extent(algebra, nest->body, nest->schedule->along);
    const Expr *earlier =
        expr_div(algebra, expr_times(algebra, length, nest->sweep->fetch_from), parts);
    own = expr_div(algebra, expr_times(algebra, expr_sub(algebra, own, start), share), parts);
    own = expr_add(algebra, expr_add(algebra, start, earlier), own);
  }
  return expr_add(algebra, own, nest->distances[load->id]);
}

static void prefetch_lines(Nest *nest, const Value *load, const Expr *first, int64_t elements) {
  for (int64_t skipped = 0; skipped < elements; skipped += line_elements(load))
    prefetch_line(nest, load, expr_plus(nest->algebra, first, skipped));
}

static void prefetch_in_next_strip(Nest *nest, Point *point, const Job *job) {
  const Loop *strips = tile_loop(nest->schedule);
  prefetch_lines(nest, job->subject,
                 expr_plus(nest->algebra, bind_at(nest, point, job->subject->index), strips->step),
                 range_of(point, strips->dimension)->span);
}

void prefetch_for_step(Nest *nest, const Point *point, int64_t elements) {
  const Schedule *schedule = nest->schedule;
  int share = nest->sweep->fetch_to - nest->sweep->fetch_from;
  if (share && schedule->staged && point->whole_steps) prefetch_shares(nest, point, elements);
  ARRAY_EACH (each, nest->body->values) {
    const Value *load = *each;
    if (!share || !is_prefetched(nest, load)) continue;
    if (schedule->vectors_across_rows)
      for_each_point(nest, *point, axes_set(schedule->along), load, prefetch_in_next_strip);
    else if (part_transposes(nest->part, load))
      prefetch_in_next_tile(nest, point, load, elements);
    else
      prefetch_lines(nest, load, place_in_coming_row(nest, point, load, share),
                     divide_up(elements * llabs(stride_of(nest, load)) * share, FETCH_PARTS));
  }
}

bool sweeps_cut_alike(const Nest *nest) {
  bool keeps = false, paired = false;
  ARRAY_EACH (value, nest->body->values) keeps |= storage_of(nest, *value)->kept;
  ARRAY_EACH (loop, nest->sweep->loops) paired |= loop->interleaved;
  return keeps && paired;
}

// Whether it writes aligned vectors one after another, from row to row, so that lines fill up
// wherever the rows end.
static bool is_one_stream(const Nest *nest, const Value *store) {
  Algebra *algebra = nest->algebra;
  const Schedule *schedule = nest->schedule;
  if (schedule->vectors_across_rows || stride_of(nest, store) != 1) return false;
  const Expr *start = expr_sub(
                 algebra, store->index,
                 axes_position(algebra, nest->body, axes_join(schedule->rows, schedule->along))),
             *run = axes_extent(algebra, nest->body, schedule->vectored);
  int64_t unit = streaming_unit(schedule, store);
  ARRAY_EACH (value, nest->body->values)
    if (part_transposes(nest->part, *value)) return false;
  return !start->variables && expr_divisor(start) % unit == 0 && expr_divisor(run) % unit == 0;
}

// Whether the job's vectors may begin at any element. A state for each column belongs to fixed
// lanes, as does a staged tile. A run that is cut at fixed places cannot shift, nor can the sweeps
// that must match either.
static bool may_shift(const Nest *nest, const Job *job) {
  const Schedule *schedule = nest->schedule;
  if (schedule->vectors_across_rows)
    return !job->reductions.count && !schedule->staged && !nest->body->nested.count;
  ARRAY_EACH (sweep, nest->part->sweeps)
    if (sweep->cuts_at_tests) return false;
  const Values reductions = sweeps_cut_alike(nest) ? nest->body->reductions : job->reductions;
  ARRAY_EACH (reduction, reductions)
    if (reduces_across_rows(nest->body, *reduction)) return false;
  return true;
}

const Expr *choose_streamed_store(Nest *nest, Point *point, const Job *job, const Expr *length,
                                  int64_t span) {
  Algebra *algebra = nest->algebra;
  const Values candidates = sweeps_cut_alike(nest) ? nest->body->effects : job->goals;
  const Value *narrowest = NULL;
  ARRAY_EACH (store, candidates)
    if ((*store)->kind == VALUE_STORE && !(*store)->guard_count && stride_of(nest, *store) == 1 &&
        !is_one_stream(nest, *store) &&
        (!narrowest || line_elements(*store) > line_elements(narrowest)))
      narrowest = *store;
  // Several rows in one step would leave too many lines half written.
  bool several_rows = false;
  ARRAY_EACH (loop, point->pending)
    several_rows |= nest->schedule->vectors_across_rows && loop->dimension.swept && loop->trips > 1;
  if (!narrowest || !nest->schedule->non_temporal || several_rows) return NULL;
  const Expr *start = bind_at(nest, point, narrowest->index),
             *line = number(nest, line_elements(narrowest));
  const Expr *run = axes_extent(algebra, nest->body, nest->schedule->vectored);
  bool aligned = expr_divisor(start) % line->constant == 0;
  int64_t shortest = SHORTEST_STREAMED_RUN / dtype_bytes(narrowest->narrow);
  bool is_long = expr_value(run, nest->plan->options.dims) >= shortest;
  if (aligned ? !is_long && expr_divisor(run) % line->constant
              : !is_long || (span && span < shortest) || !may_shift(nest, job))
    return NULL;
  point->streamed = narrowest;
  if (aligned) return NULL;
  return kir_min(nest->kir, "head",
                 expr_mod(algebra, expr_sub(algebra, line, expr_mod(algebra, start, line)), line),
                 length, line);
}

int64_t whole_step_unit(const Nest *nest, const Point *point, int64_t step) {
  if (point->streamed && line_elements(point->streamed) > step)
    step = line_elements(point->streamed);
  for (int i = 0; i < nest->part->sweeps.count && sweeps_cut_alike(nest); i++) {
    const Loop *other = loops_find(nest->part->sweeps.items[i].loops, LOOP_SERIAL);
    if (other->step > step) step = other->step;
  }
  return step;
}

bool bypasses_cache(const Nest *nest, const Point *point, const Value *store) {
  Algebra *algebra = nest->algebra;
  if (!nest->kir->lanes || !nest->schedule->non_temporal || store->guard_count) return false;
  if (!point->peeled && !point->active && is_one_stream(nest, store)) return true;
  if (!point->whole_steps) return false;
  int64_t stride = stride_of(nest, store), line = line_elements(store);
  if (stride > 1) // It may be one of several that fill lines between them.
    return !point->peeled &&
           expr_divisor(axes_extent(algebra, nest->body, nest->schedule->vectored)) * stride %
                   line ==
               0;
  if (stride != 1 || !point->streamed || line > line_elements(point->streamed)) return false;
  return expr_divisor(expr_sub(algebra, bind_at(nest, point, store->index),
                               bind_at(nest, point, point->streamed->index))) %
             line ==
         0;
}
