#include "passes/schedule/folding.h"

#include "ir/access.h"

enum { LONGEST_FOLDED = 256 };

// Whether whatever varies down the columns treats the short axes as part of the last row axis.
static bool joins_rows(Algebra *algebra, const Body *body, Variables down, int row_axis,
                       int short_axis) {
  ARRAY_EACH (each, body->values) {
    const Value *value = *each;
    if (value->kind == VALUE_CHECK || (value->index && expr_has(value->index, ATOM_VALUE)))
      return false;
    if (value_is_access(value) && value->axes & down &&
        !axes_merge_in(algebra, body, value->index, row_axis, short_axis))
      return false;
    // A result for each short run has no columns to lie in.
    if (value->kind == VALUE_STORE && value->axes & down && !(value->axes & VARIABLE(short_axis)))
      return false;
  }
  return true;
}

static Values counterparts(Arena *arena, const Body *body, const Value *const *values, int count) {
  Values copies = {0};
  for (int i = 0; i < count; i++) ARRAY_PUSH(arena, copies, body->values.items[values[i]->id]);
  return copies;
}

static const Body *folded_body(Arena *arena, const Body *body, const Schedule *schedule,
                               AxisList folded) {
  Body *copy = arena_copy(arena, body, sizeof *body);
  copy->parallel = schedule->rows;
  copy->reduced = schedule->along;
  copy->folded = folded;
  copy->could_be_online = false;
  copy->values = (Values){0};
  ARRAY_EACH (original, body->values) {
    Value *value = arena_copy(arena, *original, sizeof **original);
    value->args = counterparts(arena, copy, value->args, value->arg_count).items;
    if (value->over) value->axes |= axes_set(folded);
    value->over &= ~axes_set(folded);
    for (int i = 0; i < value->arg_count; i++)
      value->axes |= value->args[i]->axes & axes_set(folded);
    ARRAY_PUSH(arena, copy->values, value);
  }
  copy->effects = counterparts(arena, copy, body->effects.items, body->effects.count);
  copy->reductions = counterparts(arena, copy, body->reductions.items, body->reductions.count);
  return copy;
}

bool fold_short_axes(SchedulingContext *context, Schedule *schedule) {
  Algebra *algebra = context->planner->algebra;
  const Body *body = context->body;
  if (schedule->vectors_across_rows || !may_turn_vectors(body, schedule) || body->scans ||
      body->nested.count || !body_reduces(body, reduces_row))
    return false;
  int run = longest_run(algebra, body, schedule->along), outer = schedule->along.count - run;
  AxisList down = axes_range(schedule->along, 0, outer),
           folded = axes_range(schedule->along, outer, run);
  const Expr *points = axes_extent(algebra, body, folded);
  if (!outer || !expr_is_constant(points) || !points->constant ||
      points->constant > LONGEST_FOLDED ||
      !joins_rows(algebra, body, axes_set(down), schedule->rows.slots[schedule->rows.count - 1],
                  folded.slots[0]))
    return false;
  schedule->rows = axes_join(schedule->rows, folded);
  schedule->along = down;
  *schedule = with_vectors_turned(*schedule);
  context->body = folded_body(context->lasting, online_body(context), schedule, folded);
  return true;
}
