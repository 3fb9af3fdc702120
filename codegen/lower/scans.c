// A scan is a reduction whose state is read at every step. The lanes or threads of a step first
// scan their own terms, in doubling distances, and each then adds what the earlier steps left.
#include "codegen/lower/nest.h"

// The lanes, or the threads of one warp, that take a step's terms side by side.
typedef struct {
  int count, stride;
  const Expr *place, *self; // This one's among them, and its number in the vector or the block.
  Instruction *mask;        // On a GPU, of their lanes, or NULL for the whole warp.
} Neighbours;

static Neighbours neighbours_of(Nest *nest, const Point *point, const Accumulator *accumulator) {
  enum { WARP = 32 };
  ARRAY_EACH (loop, accumulator->loops) {
    if (!loop_is_hardware(loop) || loop->trips == 1 || !runs_along(loop, accumulator->over))
      continue;
    const Expr *place = hardware_counter(nest, loop);
    if (loop->kind == LOOP_LANE) return (Neighbours){loop->trips, 1, place, .self = place};
    Neighbours threads = {loop->trips, loop->thread_stride, place, .self = thread_number(nest)};
    INVARIANT(threads.count * threads.stride <= WARP);
    if (threads.count < WARP && (point->diverged || threads.stride > 1)) {
      Instruction *count = kir_number(nest->kir, threads.count);
      threads.mask = KIR_CALL_OF(nest->kir, threads.stride > 1 ? "column_mask" : "group_mask",
                                 DTYPE_I32, count);
      threads.mask->name = "neighbours";
    }
    return threads;
  }
  return (Neighbours){.count = 1};
}

static Instruction *lane_index(Kir *kir, const Expr *index) {
  return kir_add(kir, (Instruction){KIR_INDEX, DTYPE_I32, DTYPE_I32, .index = index});
}

static Instruction *lane_test(Kir *kir, const Expr *index) {
  return kir_add(kir, (Instruction){KIR_TEST, DTYPE_BOOL, DTYPE_BOOL, .index = index});
}

static void fetch(const State *state, Instruction *const *fields, Instruction *source,
                  Instruction *mask, Instruction **fetched) {
  for (int field = 0; field < state->reducer->field_count; field++) {
    DType type = fields[field]->type;
    fetched[field] = kir_add(
        state->kir, (Instruction){KIR_SHUFFLE, type, type, .args = {fields[field], source, mask}});
  }
}

static void keep_where(const State *state, Instruction *condition, Instruction **fields) {
  for (int field = 0; field < state->reducer->field_count; field++)
    fields[field] =
        KIR_OP_OF(state->kir, OP_SELECT, condition, fields[field], state_identity(state, field));
}

// A state like `model` in variables of its own, with these fields or else the identity.
static State temporary(const State *model, Instruction *const *fields) {
  State state = *model;
  state.index = expr_constant(state.kir->algebra, 0);
  for (int field = 0; field < state.reducer->field_count; field++) {
    Instruction *initial = fields ? fields[field] : state_identity(model, field);
    const char *name = state.reducer->fields[field].name;
    state.fields[field] = kir_variable(state.kir, name ? name : "prefix", initial->type, 1);
    state.fields[field]->args[0] = initial;
  }
  return state;
}

static void read_fields(const State *state, Instruction **fields) {
  for (int field = 0; field < state->reducer->field_count; field++)
    fields[field] = state_get(state, field);
}

static void scan_neighbours(const State *model, Neighbours neighbours, Instruction **own) {
  Kir *kir = model->kir;
  for (int distance = 1; distance < neighbours.count; distance *= 2) {
    Instruction *reaches = lane_test(kir, expr_plus(kir->algebra, neighbours.place, -distance));
    Instruction *below =
        lane_index(kir, expr_plus(kir->algebra, neighbours.self, -distance * neighbours.stride));
    reaches->name = "reaches";
    Instruction *earlier[MAX_FIELDS];
    fetch(model, own, KIR_OP_OF(kir, OP_SELECT, reaches, below, lane_index(kir, neighbours.self)),
          neighbours.mask, earlier);
    keep_where(model, reaches, earlier);
    State joined = temporary(model, earlier);
    joined.reducer->merge(&joined, own);
    read_fields(&joined, own);
  }
}

// All the terms before this step: those of the subtotal, after those of its totals.
static State earlier_steps(Nest *nest, const Point *point, const Accumulator *accumulator) {
  State state = state_at(nest, point, accumulator);
  Instruction *fields[MAX_FIELDS];
  if (!accumulator->total) {
    read_fields(&state, fields);
    return temporary(&state, fields);
  }
  State all = earlier_steps(nest, point, accumulator->total);
  read_fields(&state, fields);
  all.reducer->merge(&all, fields);
  return all;
}

Instruction *advance_scan(Nest *nest, const Point *point, const Value *carry, Instruction **own) {
  Kir *kir = nest->kir;
  const Accumulator *accumulator = nest->accumulators[carry->id];
  State state = state_at(nest, point, accumulator);
  Instruction *real = real_terms(nest, point, accumulator), *last[MAX_FIELDS];
  if (real) keep_where(&state, real, own);
  Neighbours neighbours = neighbours_of(nest, point, accumulator);
  scan_neighbours(&state, neighbours, own);
  State prefix = earlier_steps(nest, point, accumulator);
  prefix.reducer->merge(&prefix, own);
  Instruction *result = state_result(&prefix);
  if (neighbours.count > 1) {
    const Expr *to_go =
        expr_sub(kir->algebra, number(nest, neighbours.count - 1), neighbours.place);
    const Expr *source =
        expr_add(kir->algebra, neighbours.self, expr_times(kir->algebra, to_go, neighbours.stride));
    fetch(&state, own, lane_index(kir, source), neighbours.mask, last);
  }
  state.reducer->merge(&state, neighbours.count > 1 ? last : own);
  return result;
}

Instruction *scan_term(Nest *nest, const Point *point, const Value *carry) {
  const State *model = &nest->accumulators[carry->id]->state;
  Instruction *own[MAX_FIELDS] = {0};
  for (int i = 0; i < carry->arg_count; i++) own[i] = point->values[carry->args[i]->id];
  if (carry->arg_count < model->reducer->field_count) {
    State alone = temporary(model, NULL);
    state_accumulate(&alone, own, carry->arg_count);
    read_fields(&alone, own);
  }
  return advance_scan(nest, point, carry, own);
}
