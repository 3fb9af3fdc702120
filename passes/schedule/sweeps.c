#include "passes/schedule/sweeps.h"

#include <string.h>

#include "passes/cost/instructions.h"

enum { COSTLY = 5, MOST_HOISTED = 1024 };

typedef struct {
  Algebra *algebra;
  Part *part;
  Variables along;
  StoragePolicy policy;
  int *walked, walk;
  bool *is_goal; // By value.
} Arranger;

Part part_new(Arena *arena, const Body *body, const Schedule *schedule) {
  Part part = {.body = body,
               .schedule = *schedule,
               .storage = NEW_ARRAY(arena, Storage, body->values.count)};
  for (int i = 0; i < body->values.count; i++)
    part.storage[i].first_sweep = part.storage[i].last_sweep = -1;
  return part;
}

static bool is_per_element(const Arranger *arranger, const Value *value) {
  return value->axes & arranger->along;
}

// Whether a vector of it has to be put together lane by lane.
static bool is_scattered_load(Algebra *algebra, const Schedule *schedule, const Value *value) {
  if (value->kind != VALUE_LOAD || access_is_broadcast(schedule, value) || schedule->staged)
    return false;
  const Expr *stride = schedule_lane_stride(algebra, schedule, value->index);
  return !stride || !expr_is_constant(stride) || stride->constant < -4 || stride->constant > 4;
}

// What computing a value again would take, back to loads and kept values.
typedef struct {
  int instructions, streams, bytes;
} Recomputation;

static void add_recomputation(Arranger *arranger, const Value *value, Recomputation *total) {
  if (!is_per_element(arranger, value) || arranger->walked[value->id] == arranger->walk) return;
  arranger->walked[value->id] = arranger->walk;
  bool is_leaf = value->kind == VALUE_LOAD || arranger->part->storage[value->id].kept;
  if (is_leaf && !access_is_broadcast(&arranger->part->schedule, value)) {
    total->streams++;
    total->bytes += dtype_bytes(value->narrow);
    if (arranger->policy == KEEP_IN_CACHE &&
        is_scattered_load(arranger->algebra, &arranger->part->schedule, value) &&
        !arranger->part->storage[value->id].kept)
      total->instructions += COSTLY;
    // On a CPU, widening is an instruction of its own.
    total->instructions += arranger->policy == KEEP_IN_CACHE && value->kind == VALUE_LOAD &&
                           dtype_is_narrow(value->narrow);
    return;
  }
  total->instructions +=
      value->over & axes_set(arranger->part->body->nested) ? COSTLY : value_instructions(value);
  for (int i = 0; i < value->arg_count; i++) add_recomputation(arranger, value->args[i], total);
}

static bool worth_keeping(Arranger *arranger, const Value *value) {
  // An index is cheap to make again, and a loaded one must keep its own name.
  if (arranger->policy == KEEP_NOTHING || value->kind == VALUE_INDEX || value->kind == VALUE_TEST ||
      value->is_carry || value->axes & axes_set(arranger->part->body->nested))
    return false;
  Recomputation again = {0};
  arranger->walk++;
  add_recomputation(arranger, value, &again);
  bool costly = again.instructions >= COSTLY;
  if (arranger->policy == KEEP_IN_CACHE)
    return (value->axes & arranger->along) == arranger->along && (costly || again.streams > 1);
  return dtype_bytes(value->narrow) <= again.bytes || (arranger->policy == KEEP_WORK && costly);
}

static bool takes_terms(const Part *part, const Value *value) {
  return value->kind == VALUE_REDUCE && !reduces_nested(part->body, value) &&
         !part->storage[value->id].partials_in;
}

static void arrange_sweep(Arena *arena, Arranger *arranger, int sweep, const bool *live,
                          bool *wanted) {
  Part *part = arranger->part;
  const Values values = part->body->values;
  for (int id = values.count - 1; id >= 0; id--) {
    const Value *value = values.items[id];
    Storage *storage = &part->storage[id];
    if (value->is_carry)
      wanted[id] |= arranger->is_goal[id] && value->phase - 1 == sweep;
    else if (takes_terms(part, value))
      wanted[id] = live[id] && value->phase - reduces_row(part->body, value) == sweep;
    else if (!is_per_element(arranger, value))
      wanted[id] = false;
    else if (value_is_effect(value))
      wanted[id] = live[id] && value->phase == sweep;
    if (!wanted[id]) continue;
    storage->last_sweep = sweep;
    if (storage->first_sweep >= 0 && (storage->kept || worth_keeping(arranger, value))) {
      storage->kept = true;
      wanted[id] = false;
      continue;
    }
    storage->first_sweep = sweep;
    for (int i = 0; i < value->arg_count; i++) wanted[value->args[i]->id] = true;
  }
  Sweep made = {.loops = part->schedule.inner};
  ARRAY_EACH (value, values) {
    if (wanted[(*value)->id]) ARRAY_PUSH(arena, made.each, *value);
    bool is_unfinished =
        takes_terms(part, *value) && (arranger->is_goal[(*value)->id] || (*value)->is_carry);
    if (live[(*value)->id] && !is_per_element(arranger, *value) && !is_unfinished &&
        (*value)->phase == sweep)
      ARRAY_PUSH(arena, made.before, *value);
  }
  ARRAY_PUSH(arena, part->sweeps, made);
}

// Whether a value that lacks the row's axes, but has a nested one, is worth an array. Otherwise
// each element's nested loop computes it again.
static bool is_worth_hoisting(const Part *part, const Value *value) {
  bool simd = schedule_is_simd(&part->schedule);
  if (value->axes & part->body->ragged) return false;
  // An integer that all lanes share stays in a scalar register, where prefetching can follow it.
  if (simd && !dtype_is_float(value->type) && value->kind != VALUE_REDUCE &&
      !(value->axes & axes_set(part->schedule.vectored)))
    return false;
  ARRAY_EACH (loop, part->schedule.nested) {
    const Expr *extent = loop->dimension.extent;
    bool fits = simd ? expr_is_constant(extent) && extent->constant <= MOST_HOISTED
                     : loop->kind != LOOP_SERIAL;
    if (axes_set(loop->dimension.axes) & value->axes && !fits) return false;
  }
  return __builtin_popcount(value->axes & axes_set(part->body->nested)) == 1 &&
         (value->kind != VALUE_LOAD || value->axes & axes_set(part->schedule.vectored) ||
          (part->body->weighted && (!simd || dtype_is_narrow(value->narrow))));
}

// A value needs an array if it outlives loops that it varies in.
static void assign_places(Arena *arena, Part *part) {
  const Body *body = part->body;
  Variables along = axes_set(part->schedule.along), nested = axes_set(body->nested),
            within_rows = 0, rolled = along | nested;
  ARRAY_EACH (loop, part->schedule.inner) {
    if (loop->trips != 1) within_rows |= axes_set(loop->dimension.axes);
    if (loop->kind == LOOP_SERIAL) rolled |= axes_set(loop->dimension.axes);
  }
  bool *used_in_sweep = NEW_ARRAY(arena, bool, body->values.count);
  for (int id = body->values.count - 1; id >= 0; id--) {
    const Value *value = body->values.items[id];
    Storage *storage = &part->storage[id];
    if (!storage->live) continue;
    for (int i = 0; i < value->arg_count; i++)
      used_in_sweep[value->args[i]->id] |= storage->first_sweep >= 0;
    bool outlives = reduces_across_rows(body, value) ? value->axes & within_rows
                    : value->axes & along            ? storage->kept
                    : value->axes & nested ? used_in_sweep[id] && is_worth_hoisting(part, value)
                                           : value->axes & within_rows;
    if (outlives && !value_is_effect(value))
      storage->place =
          schedule_is_simd(&part->schedule) && value->axes & rolled ? PLACE_CACHE : PLACE_REGISTERS;
  }
}

void part_arrange(Arena *arena, Algebra *algebra, Part *part, Values goals, StoragePolicy policy) {
  const Values values = part->body->values;
  Arranger arranger = {algebra, part, axes_set(part->schedule.along), policy,
                       .walked = NEW_ARRAY(arena, int, values.count)};
  bool *live = NEW_ARRAY(arena, bool, values.count), *wanted = NEW_ARRAY(arena, bool, values.count);
  ARRAY_EACH (goal, goals) live[(*goal)->id] = true;
  arranger.is_goal = arena_copy(arena, live, (size_t)values.count);
  int last_sweep = 0;
  for (int id = values.count - 1; id >= 0; id--) {
    const Value *value = values.items[id];
    if (!live[id]) continue;
    part->storage[id].live = true;
    if (value->phase > last_sweep) last_sweep = value->phase;
    for (int i = 0; i < value->arg_count && !part->storage[id].partials_in; i++)
      live[value->args[i]->id] = true;
  }
  for (int sweep = 0; sweep <= last_sweep; sweep++) {
    memset(wanted, 0, (size_t)values.count);
    arrange_sweep(arena, &arranger, sweep, live, wanted);
  }
  assign_places(arena, part);
}

int part_sweep_count(const Part *part) {
  int count = 0;
  ARRAY_EACH (sweep, part->sweeps) count += sweep->each.count > 0;
  return count;
}
