// A reduction that is shared among blocks or tasks cannot finish in the launch that starts it. That
// launch leaves one state for each chunk, and the next merges them, in a fixed order, and goes on.
#include "passes/schedule/schedule.h"

// With more chunks than this, merging once in a launch of its own beats merging in every block.
enum { FEW_CHUNKS = 8 };

static const Body *body_in_form(SchedulingContext *context, BodyForm form) {
  Lowered *lowered = &context->forms[form];
  if (!lowered->bodies.count)
    *lowered = lower_group(context->planner, context->lasting, context->roots, form,
                           context->unrolls_records);
  return lowered->bodies.items[context->number];
}

const Body *online_body(SchedulingContext *context) {
  if (!context->body->could_be_online) return context->body;
  const Body *online = body_in_form(context, FORM_ONLINE);
  // The schedule was drawn up for the plain body's axes, and one of these may have been unrolled.
  bool same_axes = axes_set(online->parallel) == axes_set(context->body->parallel) &&
                   axes_set(online->reduced) == axes_set(context->body->reduced);
  return same_axes ? online : context->body;
}

int64_t size_bound(SchedulingContext *context, Candidate *candidate, const Expr *size,
                   int64_t least) {
  Algebra *algebra = context->planner->algebra;
  if (expr_is_constant(size)) return size->constant;
  if (context->planner->options->general) return INT64_MAX;
  int64_t bound = larger(least, power_of_two_above(planned_value(context->planner, size)));
  ARRAY_PUSH(context->arena, candidate->guards,
             expr_sub(algebra, expr_constant(algebra, bound), size));
  return bound;
}

typedef struct {
  SchedulingContext *context;
  Candidate *candidate;
  const Body *body;
  Schedule schedule;
  Tiling tiling;
  StoragePolicy policy;
  Merging *merging;
  const Partials **finished; // By value: where an earlier launch left this reduction.
} Splitter;

static AxisList result_axes(const Splitter *splitter) {
  AxisList rows = splitter->schedule.rows;
  return axes_range(rows, 0, rows.count - splitter->body->folded.count);
}

static const Partials *new_partials(const Splitter *splitter, const Value *reduction,
                                    const Expr *count) {
  const SchedulingContext *context = splitter->context;
  const Schedule *schedule = &splitter->schedule;
  Algebra *algebra = context->planner->algebra;
  bool across = reduces_across_rows(splitter->body, reduction);
  AxisList results = across ? schedule->along : result_axes(splitter);
  results.count -= (splitter->body->weighted & ~reduction->axes) != 0; // It is the last.
  if (reduction->selected) count = expr_mul(algebra, count, reduction->selected);
  const Expr *states = expr_mul(algebra, axes_extent(algebra, splitter->body, results), count);
  Buffer buffer = {
      .kind = BUFFER_WORKSPACE,
      .dtype = DTYPE_U8,
      .name = arena_format(context->lasting, "partial_%s", reducer_info(reduction->reducer)->name),
      .elements = expr_times(algebra, states,
                             reduction_state_bytes(reduction, schedule_is_simd(schedule)))};
  Partials partials = {arena_copy(context->lasting, &buffer, sizeof buffer), results, count,
                       across || schedule->vectors_across_rows};
  return arena_copy(context->lasting, &partials, sizeof partials);
}

// A thread loads as many states as it unrolls vectors, if there are so many.
static int merge_batch(const Part *part, const Partials *partials) {
  enum { MOST_STATES = 32 };
  int64_t batch = schedule_trips(&part->schedule, LOOP_UNROLLED, ALONG_ROWS);
  // With several results to a thread, a whole batch would cost the rest of the kernel its
  // occupancy.
  if (part->schedule.vectors_across_rows && part->schedule.width > 1) batch = smaller(batch, 2);
  int64_t together = 0;
  ARRAY_EACH (reduction, part->body->reductions)
    together += !reduces_nested(part->body, *reduction) && !weighted_by(part->body, *reduction);
  batch = clamped(MOST_STATES / larger(1, together), 1, batch);
  if (!expr_is_constant(partials->count)) return (int)batch;
  int threads = schedule_trips(&part->schedule, LOOP_THREAD, ALONG_ROWS);
  return (int)clamped(divide_up(partials->count->constant, threads), 1, batch);
}

static Part arranged_part(Splitter *splitter, Schedule schedule, const Tiling *tiling,
                          Values goals) {
  Arena *arena = splitter->context->arena;
  Algebra *algebra = splitter->context->planner->algebra;
  schedule = lay_out(arena, algebra, splitter->body, schedule, tiling);
  Part part = part_new(arena, splitter->body, &schedule);
  part.blocks = schedule_blocks(algebra, &schedule, EITHER_WAY);
  for (int id = 0; id < splitter->body->values.count; id++) {
    Storage *storage = &part.storage[id];
    storage->partials_in = splitter->finished[id];
    if (!storage->partials_in) continue;
    int batch = merge_batch(&part, storage->partials_in);
    storage->loops =
        splitter->body->values.items[id]->selected && (batch == 1 || schedule_is_simd(&schedule))
            ? candidate_loops(arena, algebra, &part, storage->partials_in->count)
            : partial_merging_loops(arena, algebra, &part, storage->partials_in, batch);
  }
  part_arrange(arena, algebra, &part, goals, splitter->policy);
  return part;
}

static Tiling merging_tiling(const Splitter *splitter, Schedule *schedule) {
  int64_t states = 0;
  ARRAY_EACH (reduction, splitter->body->reductions) {
    const Partials *partials = splitter->finished[(*reduction)->id];
    if (partials)
      states = larger(states, planned_value(splitter->context->planner, partials->count));
  }
  return splitter->merging(splitter->body, schedule, states);
}

// Reductions among the goals leave `count` states for each result.
static void add_part(Splitter *splitter, Schedule schedule, Tiling tiling, Values goals,
                     const Expr *count) {
  if (!goals.count) return;
  Part part = arranged_part(splitter, schedule, &tiling, goals);
  if (!part_sweep_count(&part) && (tiling.chunk || tiling.outer_chunk)) {
    if (schedule.vectors_across_rows) {
      schedule.along.count = 0;
      tiling = merging_tiling(splitter, &schedule);
    }
    tiling.chunk = tiling.outer_chunk = tiling.cluster = 0;
    part = arranged_part(splitter, schedule, &tiling, goals);
  }
  ARRAY_EACH (goal, goals) {
    if ((*goal)->kind == VALUE_REDUCE)
      part.storage[(*goal)->id].partials_out = splitter->finished[(*goal)->id] =
          new_partials(splitter, *goal, count);
    if ((*goal)->selected)
      part.storage[(*goal)->id].loops = candidate_loops(
          splitter->context->arena, splitter->context->planner->algebra, &part, (*goal)->selected);
  }
  ARRAY_PUSH(splitter->context->arena, splitter->candidate->parts, part);
  ARRAY_PUSH(splitter->context->arena, splitter->candidate->tilings, tiling);
}

static void add_merging_part(Splitter *splitter, AxisList columns, Values goals) {
  if (!goals.count) return;
  Schedule schedule = {
      .rows = columns, .vectored = splitter->schedule.vectored, .width = splitter->schedule.width};
  Tiling tiling = merging_tiling(splitter, &schedule);
  add_part(splitter, schedule, tiling, goals,
           expr_constant(splitter->context->planner->algebra, 1));
}

static void add_chunked_parts(Splitter *splitter) {
  SchedulingContext *context = splitter->context;
  const Schedule *schedule = &splitter->schedule;
  Algebra *algebra = context->planner->algebra;
  AxisList folded = splitter->body->folded;
  const Expr *chunks = expr_mul(algebra, schedule_blocks(algebra, schedule, ALONG_ROWS),
                                axes_extent(algebra, splitter->body, folded));
  bool merges_apart =
      schedule->staged || folded.count ||
      (!splitter->body->scans && schedule->vectors_across_rows && !schedule_is_simd(schedule) &&
       planned_value(context->planner, chunks) > FEW_CHUNKS);
  Values unmerged = {0};
  for (int phase = 0; phase == 0 || unmerged.count; phase++) {
    Values goals = {0}, per_row = {0}, next = {0};
    ARRAY_EACH (effect, splitter->body->effects) {
      if ((*effect)->phase != phase) continue;
      if ((*effect)->axes & axes_set(schedule->along))
        ARRAY_PUSH(context->arena, goals, *effect);
      else
        ARRAY_PUSH(context->arena, per_row, *effect);
    }
    ARRAY_EACH (reduction, splitter->body->reductions) {
      if (!reduces_row(splitter->body, *reduction) || (*reduction)->phase != phase + 1) continue;
      ARRAY_PUSH(context->arena, goals, *reduction);
      ARRAY_PUSH(context->arena, next, *reduction);
    }
    Values merged = merges_apart && goals.count ? unmerged : (Values){0};
    // Only a merging launch has each of a folded body's results once.
    Values *with_results = folded.count ? &merged : &goals;
    ARRAY_EACH (effect, per_row) ARRAY_PUSH(context->arena, *with_results, *effect);
    add_merging_part(splitter, result_axes(splitter), merged);
    add_part(splitter, *schedule, splitter->tiling, goals, chunks);
    unmerged = next;
  }
}

void add_parts(SchedulingContext *context, Candidate *candidate, const Body *body,
               Schedule schedule, Tiling tiling, StoragePolicy policy, Merging *merging) {
  Arena *arena = context->arena;
  Algebra *algebra = context->planner->algebra;
  bool chunked = (tiling.chunk || tiling.outer_chunk) && tiling.cluster <= 1 &&
                 body_reduces(body, reduces_row);
  if (chunked && body->scans) body = body_in_form(context, FORM_CHUNKED);
  Splitter splitter = {
      context, candidate, body,    lay_out(arena, algebra, body, schedule, &tiling),
      tiling,  policy,    merging, NEW_ARRAY(arena, const Partials *, body->values.count)};
  if (chunked) {
    add_chunked_parts(&splitter);
    return;
  }
  Values goals = {0}, last = {0};
  ARRAY_EACH (reduction, body->reductions)
    if (reduces_across_rows(body, *reduction)) ARRAY_PUSH(arena, goals, *reduction);
  ARRAY_EACH (effect, body->effects) {
    if ((*effect)->needs_grid_reduction)
      ARRAY_PUSH(arena, last, *effect);
    else
      ARRAY_PUSH(arena, goals, *effect);
  }
  add_part(&splitter, schedule, tiling, goals,
           last.count ? expr_ceil_div(algebra, axes_extent(algebra, body, schedule.rows),
                                      tiling.rows_per_group)
                      : NULL);
  add_merging_part(&splitter, schedule.along, last);
}

Candidate pick_cheaper(const Planner *planner, Candidate best, Candidate candidate) {
  ARRAY_EACH (part, candidate.parts)
    candidate.seconds += predict(planner->options->target, &part->cost).seconds;
  if (!best.parts.count) return candidate;
  return candidate.parts.count && candidate.seconds < best.seconds ? candidate : best;
}
