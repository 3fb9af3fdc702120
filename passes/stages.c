// A reduction that is shared among blocks or tasks cannot finish in the launch that starts it. That
// launch sinks one state for each chunk, and the next merges them, in a fixed order, and goes on.
#include "passes/schedule.h"

// With more chunks than this, merging once in a launch of its own beats merging in every block.
enum { FEW_CHUNKS = 8 };

const Body *request_online_body(Request *request) {
  if (!request->body->could_be_online) return request->body;
  if (!request->online.bodies.count)
    request->online = lower_group(request->planner, request->lasting, request->roots, true);
  const Body *online = request->online.bodies.items[request->number];
  // The schedule was drawn up for the plain body's axes, and one of these may have been unrolled.
  bool same_axes = axes_set(online->parallel) == axes_set(request->body->parallel) &&
                   axes_set(online->reduced) == axes_set(request->body->reduced);
  return same_axes ? online : request->body;
}

int64_t size_bound(Request *request, Staging *staging, const Expr *size, int64_t least) {
  Algebra *algebra = request->planner->algebra;
  if (expr_is_constant(size)) return size->constant;
  if (request->planner->options->general) return INT64_MAX;
  int64_t bound = larger(least, power_of_two_above(planned_value(request->planner, size)));
  ARRAY_PUSH(request->arena, staging->guards,
             expr_sub(algebra, expr_constant(algebra, bound), size));
  return bound;
}

// On a CPU a state is a vector: of one row's lanes, or of neighbouring columns.
static const Partials *new_partials(Request *request, const Body *body, const Schedule *schedule,
                                    const Value *reduction, const Expr *count) {
  Algebra *algebra = request->planner->algebra;
  bool across = reduction->scope == SCOPE_ACROSS;
  const Expr *results = axes_extent(algebra, body, across ? schedule->along : schedule->rows);
  if (request->planner->options->target->kind == TARGET_CPU) {
    if (across || schedule->layout == LAYOUT_COLUMNS)
      results = expr_mul(algebra, axes_extent(algebra, body, schedule_outside_run(schedule)),
                         expr_ceil_div(algebra, axes_extent(algebra, body, schedule_run(schedule)),
                                       schedule->width));
    results = expr_times(algebra, results, schedule->width);
  }
  Buffer *buffer = NEW(request->lasting, Buffer);
  *buffer = (Buffer){
      .kind = BUFFER_WORKSPACE,
      .dtype = DTYPE_U8,
      .name = arena_format(request->lasting, "partial_%s", reducer_info(reduction->reducer)->name),
      .elements = expr_times(
          algebra, expr_mul(algebra, results, count),
          reduction_state_bytes(reduction, request->planner->options->target->kind == TARGET_CPU))};
  Partials *partials = NEW(request->lasting, Partials);
  *partials = (Partials){buffer, count};
  return partials;
}

typedef struct {
  Request *request;
  Staging *staging;
  const Body *body;
  const Schedule *schedule;
  Keeping keeping;
  Merging *merging;
  const Partials **finished; // By value: where an earlier launch left this reduction.
} Stager;

// Reductions among the goals get a sink with `count` states for each result.
static void add_part(Stager *stager, const Schedule *schedule, Values goals, const Expr *count) {
  Request *request = stager->request;
  if (!goals.count) return;
  Part part = part_new(request->arena, stager->body, schedule);
  for (int id = 0; id < stager->body->values.count; id++)
    part.treatments[id].source = stager->finished[id];
  ARRAY_EACH (goal, goals) {
    if ((*goal)->kind != VALUE_REDUCE) continue;
    part.treatments[(*goal)->id].sink = stager->finished[(*goal)->id] =
        new_partials(request, stager->body, stager->schedule, *goal, count);
  }
  part_arrange(request->arena, &part, goals, stager->keeping);
  if (!part_pass_count(&part) && schedule == stager->schedule && schedule->chunk) {
    if (schedule->layout == LAYOUT_COLUMNS)
      part.schedule = stager->merging(request, stager->body, schedule->rows, schedule);
    part.schedule.chunk = 0;
    part.schedule.chunks = expr_constant(request->planner->algebra, 1);
  }
  ARRAY_PUSH(request->arena, stager->staging->parts, part);
}

static Values reductions_over(Arena *arena, const Body *body, Scope scope) {
  Values found = {0};
  ARRAY_EACH (reduction, body->reductions)
    if ((*reduction)->scope == scope) ARRAY_PUSH(arena, found, *reduction);
  return found;
}

static void stage_chunks(Stager *stager, Values reductions) {
  Request *request = stager->request;
  const Schedule *schedule = stager->schedule;
  bool merges_apart = schedule->layout == LAYOUT_COLUMNS &&
                      request->planner->options->target->kind == TARGET_CUDA &&
                      planned_value(request->planner, schedule->chunks) > FEW_CHUNKS;
  Values sunk = {0};
  for (int phase = 0; phase == 0 || sunk.count; phase++) {
    Values goals = {0}, per_row = {0}, next = {0};
    ARRAY_EACH (effect, stager->body->effects) {
      if ((*effect)->phase != phase) continue;
      if ((*effect)->axes & axes_set(schedule->along))
        ARRAY_PUSH(request->arena, goals, *effect);
      else
        ARRAY_PUSH(request->arena, per_row, *effect);
    }
    ARRAY_EACH (reduction, reductions) {
      if ((*reduction)->phase != phase + 1) continue;
      ARRAY_PUSH(request->arena, goals, *reduction);
      ARRAY_PUSH(request->arena, next, *reduction);
    }
    if (merges_apart && sunk.count && goals.count) {
      Schedule merging = stager->merging(request, stager->body, schedule->rows, schedule);
      add_part(stager, &merging, sunk, expr_constant(request->planner->algebra, 1));
    }
    ARRAY_EACH (effect, per_row) ARRAY_PUSH(request->arena, goals, *effect);
    add_part(stager, schedule, goals, schedule->chunks);
    sunk = next;
  }
}

void stage_body(Request *request, Staging *staging, const Body *body, const Schedule *schedule,
                Keeping keeping, Merging *merging) {
  Arena *arena = request->arena;
  Algebra *algebra = request->planner->algebra;
  Stager stager = {request,
                   staging,
                   body,
                   schedule,
                   keeping,
                   merging,
                   NEW_ARRAY(arena, const Partials *, body->values.count)};
  Values along = reductions_over(arena, body, SCOPE_ROW),
         goals = reductions_over(arena, body, SCOPE_ACROSS), late = {0};
  if (schedule->chunk && !schedule->clustered && along.count) {
    INVARIANT(!goals.count);
    stage_chunks(&stager, along);
    return;
  }
  ARRAY_EACH (effect, body->effects) {
    if ((*effect)->late)
      ARRAY_PUSH(arena, late, *effect);
    else
      ARRAY_PUSH(arena, goals, *effect);
  }
  add_part(
      &stager, schedule, goals,
      expr_ceil_div(algebra, axes_extent(algebra, body, schedule->rows), schedule->rows_per_group));
  if (!late.count) return;
  Schedule last = merging(request, body, schedule->along, schedule);
  add_part(&stager, &last, late, NULL);
}

Staging quicker(const Planner *planner, Staging best, Staging candidate) {
  ARRAY_EACH (part, candidate.parts)
    candidate.seconds += predict(planner->options->target, &part->cost).seconds;
  if (!best.parts.count) return candidate;
  return candidate.parts.count && candidate.seconds < best.seconds ? candidate : best;
}
