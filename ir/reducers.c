#include "ir/reducers.h"

#include <float.h>
#include <math.h>

#include "ir/kir/kir.h"

// These build in the kernel of the `state` at hand.
#define OP(op, ...) KIR_OP_OF(state->kir, OP_##op, __VA_ARGS__)
#define REAL(number) kir_real(state->kir, state->term_type, number)

DType state_field_type(const State *state, int field) {
  if (state->reducer->fields[field].is_position) return state->result_type;
  // Threads exchange nothing narrower than a word.
  return state->term_type == DTYPE_BOOL ? DTYPE_I32 : state->term_type;
}

Instruction *state_identity(const State *state, int field) {
  DType type = state_field_type(state, field);
  int64_t top = type == DTYPE_I32 ? INT32_MAX : INT64_MAX;
  const int64_t integers[] = {[ZERO] = 0, [ONE] = 1, [LOWEST] = -top - 1, [HIGHEST] = top};
  const double reals[] = {[ZERO] = 0,
                          [ONE] = 1,
                          [LOWEST] = -INFINITY,
                          [HIGHEST] = INFINITY,
                          [LOWEST_FINITE] = type == DTYPE_F32 ? -FLT_MAX : -DBL_MAX,
                          [NOT_A_NUMBER] = NAN};
  int identity = state->reducer->fields[field].identity;
  return dtype_is_float(type)
             ? kir_real(state->kir, type, reals[identity])
             : kir_constant(state->kir, type, (Scalar){.integer = integers[identity]});
}

Instruction *state_get(const State *state, int field) {
  return kir_load(state->kir, state->fields[field], state->index);
}

void state_set(const State *state, int field, Instruction *value) {
  if (state->mask) value = OP(SELECT, state->mask, value, state_get(state, field));
  kir_store(state->kir, state->fields[field], state->index, value);
}

void state_accumulate(const State *state, Instruction *const *terms, int count) {
  const ReducerInfo *reducer = state->reducer;
  if (reducer->accumulate) reducer->accumulate(state, terms, count / reducer->term_size);
  for (int i = 0; !reducer->accumulate && i < count; i += reducer->term_size)
    reducer->merge(state, terms + i);
}

Instruction *state_result(const State *state) {
  if (state->reducer->finish) return state->reducer->finish(state);
  return kir_cast(state->kir, state_get(state, state->reducer->field_count - 1),
                  state->result_type);
}

static void add_plain(const State *state, Instruction *const *x, int count) {
  Instruction *part = x[0];
  for (int i = 1; i < count; i++) part = KIR_OP_OF(state->kir, state->reducer->step, part, x[i]);
  Instruction *total = state_get(state, 0);
  part = kir_cast(state->kir, part, total->type);
  state_set(state, 0, KIR_OP_OF(state->kir, state->reducer->step, total, part));
}

static void merge_plain(const State *state, Instruction *const *later) {
  add_plain(state, later, 1);
}

static void add_products(const State *state, Instruction *const *x, int count) {
  // One long chain would keep a CPU waiting, and lose accuracy.
  bool chained = count <= (state->kir->lanes ? 1 : 2);
  Instruction *part = chained ? OP(FMA, x[0], x[1], state_get(state, 0)) : OP(MUL, x[0], x[1]);
  for (int i = 1; i < count; i++) part = OP(FMA, x[2 * i], x[2 * i + 1], part);
  state_set(state, 0, chained ? part : OP(ADD, state_get(state, 0), part));
}

// The maximum or the minimum, which may lose a NaN.
static Instruction *quick(const State *state, Op op, Instruction *a, Instruction *b) {
  const char *name =
      arena_format(state->kir->arena, "quick_%s_%s", op_info(op)->name, dtype_name(a->type));
  return KIR_CALL_OF(state->kir, name, a->type, a, b);
}

// NaN is watched for on the side, two vectors at a time, which is cheaper than carrying it along.
static void add_noting_nan(const State *state, Instruction *const *x, int count) {
  Instruction *part = x[0], *spoilt = NULL;
  for (int i = 1; i < count; i++) part = quick(state, state->reducer->step, part, x[i]);
  for (int i = 0; i < count; i += 2) {
    Instruction *either =
        KIR_CALL_OF(state->kir, "either_is_nan", DTYPE_BOOL, x[i], x[i + (i + 1 < count)]);
    spoilt = spoilt ? OP(OR, spoilt, either) : either;
  }
  state_set(state, 0, quick(state, state->reducer->step, state_get(state, 0), part));
  Instruction *noted = state_get(state, 1);
  state_set(state, 1, OP(SELECT, spoilt, REAL(NAN), noted));
}

static void merge_noting_nan(const State *state, Instruction *const *later) {
  state_set(state, 0, quick(state, state->reducer->step, state_get(state, 0), later[0]));
  state_set(state, 1, OP(ADD, state_get(state, 1), later[1]));
}

// The note is +0 or NaN, and subtracting +0 changes nothing.
static Instruction *finish_noting_nan(const State *state) {
  Instruction *best = state_get(state, 0);
  return OP(SUB, best, state_get(state, 1));
}

static Instruction *are_ordered_apart(const State *state, Instruction *a, Instruction *b) {
  Instruction *less = OP(LT, a, b);
  return OP(OR, less, OP(LT, b, a));
}

// In most rows the first few terms differ, and the rest need not be looked at.
static Cursor unless_known_to_differ(const State *state) {
  Instruction *common = state_get(state, 0);
  return kir_skip_unless(state->kir, OP(NE, common, REAL(INFINITY)));
}

static void add_common(const State *state, Instruction *const *x, int count) {
  Cursor outside = unless_known_to_differ(state);
  Instruction *differ = are_ordered_apart(state, state_get(state, 0), x[0]);
  for (int i = count > 1; i < count; i++) differ = OP(OR, differ, OP(NE, x[i], x[0]));
  state_set(state, 0, OP(SELECT, differ, REAL(INFINITY), x[0]));
  state->kir->cursor = outside;
}

static void merge_common(const State *state, Instruction *const *later) {
  Cursor outside = unless_known_to_differ(state);
  Instruction *own = state_get(state, 0), *differ = are_ordered_apart(state, own, later[0]);
  Instruction *either = OP(SELECT, OP(ISNAN, own), later[0], own);
  state_set(state, 0, OP(SELECT, differ, REAL(INFINITY), either));
  state->kir->cursor = outside;
}

// The first extreme, or the first NaN.
static void merge_position(const State *state, Instruction *const *other) {
  Instruction *best = state_get(state, 0), *at = state_get(state, 1), *x = other[0];
  bool largest = state->reducer->step == OP_MAXIMUM;
  Instruction *wins = OP(NOT, OP(LE, largest ? x : best, largest ? best : x));
  Instruction *tied = OP(EQ, x, best);
  if (dtype_is_float(x->type)) {
    Instruction *spoilt = OP(ISNAN, best);
    spoilt->name = "found_nan";
    wins = OP(AND, wins, OP(NOT, spoilt));
    tied = OP(OR, tied, OP(AND, spoilt, OP(ISNAN, x)));
  }
  tied->name = "tied";
  wins = OP(OR, wins, OP(AND, tied, OP(LT, other[1], at)));
  wins->name = "wins";
  state_set(state, 0, OP(SELECT, wins, x, best));
  state_set(state, 1, OP(SELECT, wins, other[1], at));
}

typedef struct {
  Instruction *best, *at;
} Extreme;

// A later term never wins a tie, so ties need no test.
static Extreme first_extreme(const State *state, Extreme earlier, Extreme later) {
  bool largest = state->reducer->step == OP_MAXIMUM;
  Instruction *loses =
      OP(LE, largest ? later.best : earlier.best, largest ? earlier.best : later.best);
  loses = OP(OR, loses, OP(ISNAN, earlier.best));
  loses->name = "loses";
  Instruction *best = OP(SELECT, loses, earlier.best, later.best);
  return (Extreme){best, OP(SELECT, loses, earlier.at, later.at)};
}

// In a tree, since a chain of comparisons would keep a CPU waiting.
static Extreme extreme_of_terms(const State *state, Instruction *const *x, int count) {
  if (count == 1) return (Extreme){x[0], x[1]};
  int half = count / 2;
  Extreme earlier = extreme_of_terms(state, x, half);
  return first_extreme(state, earlier, extreme_of_terms(state, x + 2 * half, count - half));
}

static void add_positions(const State *state, Instruction *const *x, int count) {
  for (int i = 0; !state->in_order && i < count; i++) merge_position(state, x + 2 * i);
  if (!state->in_order) return;
  Extreme so_far = {.best = state_get(state, 0)};
  so_far.at = state_get(state, 1);
  so_far = first_extreme(state, so_far, extreme_of_terms(state, x, count));
  state_set(state, 0, so_far.best);
  state_set(state, 1, so_far.at);
}

// If no term beat the identity, they all tie with it.
static Instruction *finish_position(const State *state) {
  Instruction *at = state_get(state, 1), *none = OP(EQ, at, state_identity(state, 1));
  return OP(SELECT, none, kir_constant(state->kir, at->type, (Scalar){0}), at);
}

// When the maximum grows, the sum so far is scaled down.
static void raise_maximum(const State *state, Instruction *least) {
  Instruction *old = state_get(state, 0), *top = quick(state, OP_MAXIMUM, old, least);
  Instruction *decay = OP(EXP_NONPOSITIVE, OP(SUB, old, top));
  state_set(state, 1, OP(MUL, state_get(state, 1), decay));
  state_set(state, 0, top);
}

// The maximum starts finite, so that a run of -inf adds zeros. A NaN spoils the sum, whatever it
// is.
static void add_exponentials(const State *state, Instruction *const *x, int count) {
  Instruction *top = x[0], *part = NULL;
  for (int i = 1; i < count; i++) top = quick(state, OP_MAXIMUM, top, x[i]);
  Cursor outside = kir_skip_unless(state->kir, OP(LT, state_get(state, 0), top));
  raise_maximum(state, top);
  state->kir->cursor = outside;
  top = state_get(state, 0);
  for (int i = 0; i < count; i++) {
    Instruction *term = OP(EXP_NONPOSITIVE, OP(SUB, x[i], top));
    if (state->exponentials) state->exponentials[i] = term;
    part = part ? OP(ADD, part, term) : term;
  }
  state_set(state, 1, OP(ADD, state_get(state, 1), part));
}

static void merge_exponentials(const State *state, Instruction *const *later) {
  raise_maximum(state, later[0]);
  Instruction *scaled =
      OP(MUL, later[1], OP(EXP_NONPOSITIVE, OP(SUB, later[0], state_get(state, 0))));
  state_set(state, 1, OP(ADD, state_get(state, 1), scaled));
}

static Instruction *finish_exponentials(const State *state) {
  Instruction *total = state_get(state, 1), *empty = OP(EQ, total, REAL(0));
  return OP(SELECT, empty, REAL(NAN), total);
}

static Instruction *finish_logarithm(const State *state) {
  Instruction *top = state_get(state, 0);
  return OP(ADD, top, OP(LOG, state_get(state, 1)));
}

static void merge_linear(const State *state, Instruction *const *later) {
  state_set(state, 0, OP(MUL, state_get(state, 0), later[0]));
  state_set(state, 1, OP(FMA, later[0], state_get(state, 1), later[1]));
}

// Each few terms are centred on their own mean, and the distance between two means is added.
static void add_moments(const State *state, Instruction *const *x, int count) {
  Instruction *centre = x[0], *part = REAL(0);
  for (int i = 1; i < count; i++) centre = OP(ADD, centre, x[i]);
  centre = OP(MUL, centre, REAL(1.0 / count));
  centre->name = "centre";
  for (int i = 0; i < count; i++) {
    Instruction *deviation = OP(SUB, x[i], centre);
    part = OP(FMA, deviation, deviation, part);
  }
  Instruction *seen = state_get(state, 0), *mean = state_get(state, 1), *more = REAL(count);
  Instruction *all = OP(ADD, seen, more), *distance = OP(SUB, centre, mean);
  Instruction *step = OP(MUL, distance, OP(DIV, more, all));
  part = OP(FMA, OP(MUL, step, seen), distance, part);
  state_set(state, 0, all);
  state_set(state, 1, OP(ADD, mean, step));
  state_set(state, 2, OP(ADD, state_get(state, 2), part));
}

static void merge_moments(const State *state, Instruction *const *later) {
  Instruction *seen = state_get(state, 0), *mean = state_get(state, 1), *one = REAL(1);
  Instruction *half = REAL(0.5), *all = OP(ADD, seen, later[0]),
              *distance = OP(SUB, later[1], mean);
  Instruction *share = OP(DIV, one, OP(MAXIMUM, all, one));
  Instruction *middle = OP(MUL, half, OP(ADD, mean, later[1]));
  Instruction *lean = OP(MUL, OP(MUL, half, OP(SUB, later[0], seen)), share);
  Instruction *weight = OP(MUL, OP(MUL, seen, later[0]), share);
  Instruction *between = OP(MUL, OP(MUL, distance, weight), distance);
  state_set(state, 0, all);
  state_set(state, 1, OP(ADD, middle, OP(MUL, distance, lean)));
  state_set(state, 2, OP(ADD, OP(ADD, state_get(state, 2), later[2]), between));
}

// clang-format off
#define PLAIN(title, start, op) title, 1, 1, {{.identity = (start)}}, add_plain, merge_plain, .step = (op)
#define NOTING_NAN(title, start, op) (&(const ReducerInfo){title, 1, 2, {{.identity = (start)}, {.name = "nan"}}, \
  add_noting_nan, merge_noting_nan, finish_noting_nan, .step = (op)})
#define POSITION_FIELDS(title, start) title, 2, 2, {{"best", .identity = (start)}, {"at", HIGHEST, .is_position = true}}
#define POSITION(title, start, op) POSITION_FIELDS(title, start), NULL, merge_position, .step = (op), \
  .simd_f32 = &(const ReducerInfo){POSITION_FIELDS(title, start), add_positions, merge_position, finish_position, .step = (op)}

static const ReducerInfo reducers[] = {
  [REDUCER_SUM]     = {PLAIN("sum", ZERO, OP_ADD), .instructions = 1},
  [REDUCER_PRODUCT] = {PLAIN("product", ONE, OP_MUL), .instructions = 1},
  [REDUCER_MAX]     = {PLAIN("max", LOWEST, OP_MAXIMUM), .instructions = 2,
                       .simd_f32 = NOTING_NAN("max", LOWEST, OP_MAXIMUM)},
  [REDUCER_MIN]     = {PLAIN("min", HIGHEST, OP_MINIMUM), .instructions = 2,
                       .simd_f32 = NOTING_NAN("min", HIGHEST, OP_MINIMUM)},
  [REDUCER_ANY]     = {PLAIN("any", ZERO, OP_OR), .instructions = 1},
  [REDUCER_ALL]     = {PLAIN("all", ONE, OP_AND), .instructions = 1},
  [REDUCER_COMMON]  = {"common", 1, 1, {{.identity = NOT_A_NUMBER}}, add_common, merge_common,
                       .instructions = 1, .prefers_groups = true},
  [REDUCER_DOT]     = {"sum", 2, 1, {{.identity = ZERO}}, add_products, merge_plain, .step = OP_ADD,
                       .instructions = 1},
  [REDUCER_ARGMAX]  = {POSITION("argmax", LOWEST, OP_MAXIMUM), .instructions = 6},
  [REDUCER_ARGMIN]  = {POSITION("argmin", HIGHEST, OP_MINIMUM), .instructions = 6},
  [REDUCER_SOFTMAX] = {"softmax", 1, 2, {{"top", LOWEST_FINITE, .inherited = true}, {.name = "total"}},
                       add_exponentials, merge_exponentials, finish_exponentials,
                       .instructions = 10, .special = 1, .prefers_groups = true, .online = true},
  [REDUCER_MOMENTS] = {"moments", 1, 3, {{.name = "count"}, {.name = "mean"}, {.name = "spread"}},
                       add_moments, merge_moments,
                       .instructions = 5, .prefers_groups = true, .online = true},
  [REDUCER_LOG_SUM] = {"log_sum", 1, 2, {{"top", .identity = LOWEST_FINITE}, {.name = "total"}},
                       add_exponentials, merge_exponentials, finish_logarithm,
                       .instructions = 20, .special = 2},
  [REDUCER_LINEAR]  = {"linear", 2, 2, {{"scale", .identity = ONE}, {.name = "offset"}}, NULL, merge_linear,
                       .instructions = 2},
  [REDUCER_TOP]      = {"topk", 2, 2, {{.name = "order"}, {.name = "tie"}}, .instructions = 2},
  [REDUCER_WIDE_TOP] = {"topk", 3, 3, {{.name = "high"}, {.name = "low"}, {.name = "tie"}}, .instructions = 2},
};
// clang-format on

const ReducerInfo *reducer_info(Reducer reducer) { return &reducers[reducer]; }
