// Sums whose terms are weighted by a running softmax. They are kept relative to its maximum so far,
// and so are scaled down whenever that grows.
#include "codegen/lower/nest.h"

Instruction *running_maximum(const Nest *nest, const Point *point, const Accumulator *softmax) {
  State state = state_at(nest, point, softmax);
  return state_get(&state, 0);
}

static Instruction *decay(Kir *kir, Instruction *from, Instruction *to) {
  Instruction *factor = KIR_OP_OF(kir, OP_EXP_NONPOSITIVE, KIR_OP_OF(kir, OP_SUB, from, to));
  factor->name = "rescale";
  return factor;
}

typedef struct {
  const Accumulator *sum;
  Instruction *factor;
} Rescaling;

static void rescale(Nest *nest, Point *point, const Job *job) {
  const Rescaling *rescaling = job->context;
  State state = state_at(nest, point, rescaling->sum);
  state_set(&state, 0, KIR_OP_OF(nest->kir, OP_MUL, state_get(&state, 0), rescaling->factor));
}

void rescale_weighted_sums(Nest *nest, const Point *point, const Value *softmax,
                           Instruction *old_maximum, bool totals) {
  const Accumulator *own = nest->accumulators[softmax->id];
  Instruction *maximum = running_maximum(nest, point, totals ? own->total : own);
  Cursor outside = kir_skip_unless(nest->kir, KIR_OP_OF(nest->kir, OP_LT, old_maximum, maximum));
  Rescaling rescaling = {.factor = decay(nest->kir, old_maximum, maximum)};
  Point cold = *point;
  cold.cold = true;
  ARRAY_EACH (each, nest->body->reductions) {
    const Accumulator *sum = nest->accumulators[(*each)->id];
    if (weighted_by(nest->body, *each) != softmax || !sum) continue;
    rescaling.sum = totals ? sum->total : sum;
    walk(nest, cold, (Job){.axes = (*each)->axes, .at_each_point = rescale, .context = &rescaling});
  }
  nest->kir->cursor = outside;
}

Instruction *rescaled_partial(Nest *nest, const Point *point, const Value *softmax,
                              const Expr *chunk, Instruction *partial) {
  const Accumulator *merged = nest->accumulators[softmax->id];
  Instruction *own =
      kir_load(nest->kir, merged->partials[0],
               partial_index(nest, point, storage_of(nest, softmax)->partials_in, chunk));
  Instruction *factor = decay(nest->kir, own, running_maximum(nest, point, merged));
  return KIR_OP_OF(nest->kir, OP_MUL, partial, factor);
}

void prefetch_coming_terms(Nest *nest, const Value *load, const Instruction *made) {
  Algebra *algebra = nest->algebra;
  AxisList along = nest->schedule->along;
  const Expr *stride = expr_stride(algebra, load->index, along.slots[along.count - 1]);
  if (!stride || lane_stride(algebra, made->index) != 1) return;
  const Expr *ahead = expr_times(algebra, stride, nest->schedule->rows_ahead);
  kir_add(nest->kir,
          (Instruction){KIR_PREFETCH, .args = {made->args[0]},
                        .index = expr_add(algebra, at_first_lane(algebra, made->index), ahead)});
}

// A value's array for one step, whatever its storage says.
static void declare_for_step(Nest *nest, const Point *point, const Value *value, const char *name) {
  Kept *kept = &nest->kept[value->id];
  kept->indexings[0] = indexing_at(nest, point, value, value->axes, PLACE_REGISTERS);
  kept->arrays[0] = declare_array(nest, kept->indexings, name, value->type, value->type);
}

// The weight's array holds the step's exponents, and is left with their exponentials.
static void exponentiate(Nest *nest, const Point *point, const Value *weight) {
  const Value *softmax = softmax_of(nest->body, weight);
  Instruction *array = nest->kept[weight->id].arrays[0];
  int count = (int)nest->kept[weight->id].indexings[0].elements->constant;
  Instruction **terms = NEW_ARRAY(nest->arena, Instruction *, count);
  for (int i = 0; i < count; i++) terms[i] = kir_load(nest->kir, array, number(nest, i));
  State state = state_at(nest, point, nest->accumulators[softmax->id]);
  Instruction *old_maximum = state_get(&state, 0);
  state.exponentials = terms;
  state_accumulate(&state, terms, count);
  for (int i = 0; i < count; i++) kir_store(nest->kir, array, number(nest, i), terms[i]);
  rescale_weighted_sums(nest, point, softmax, old_maximum, false);
}

static Instruction *lowered(Nest *nest, Point *point, const Value *value) {
  lower_ready(nest, point, (Job){.goals = {&value, 1, 1}});
  return point->values[value->id];
}

static Point with_own_values(const Nest *nest, Point point) {
  point.values = arena_copy(nest->arena, point.values,
                            sizeof *point.values * (size_t)nest->body->values.count);
  return point;
}

static void keep_exponents(Nest *nest, Point *point, const Job *job) {
  ARRAY_EACH (weight, *(const Values *)job->context) {
    point->values[(*weight)->id] = lowered(nest, point, (*weight)->args[0]);
    store_kept(nest, point, *weight);
  }
}

typedef struct {
  Values weights;
  Instruction *any_seen;
} Masking;

static void apply_masks(Nest *nest, Point *point, const Job *job) {
  Kir *kir = nest->kir;
  const Masking *masking = job->context;
  ARRAY_EACH (weight, masking->weights) {
    bool hides_if;
    Instruction *seen = lowered(nest, point, weight_mask(nest->body, *weight, &hides_if));
    if (hides_if) seen = KIR_OP_OF(kir, OP_NOT, seen);
    kir_store(kir, masking->any_seen, number(nest, 0),
              KIR_OP_OF(kir, OP_OR, kir_load(kir, masking->any_seen, number(nest, 0)), seen));
    point->values[(*weight)->id] = kir_real(kir, (*weight)->type, 0);
    store_kept(nest, point, *weight);
  }
}

// Where masks hide all of a step's terms, a CPU leaves their weights at 0. It still takes the
// products, since 0 times an infinity is NaN.
static void skip_if_masked(Nest *nest, const Point *point, Values weights, Variables axes) {
  Kir *kir = nest->kir;
  ARRAY_EACH (weight, weights)
    if (!kir->lanes || !weight_mask(nest->body, *weight, &(bool){0})) return;
  Masking masking = {weights, kir_variable(kir, "any_seen", DTYPE_BOOL, 1)};
  kir_store(kir, masking.any_seen, number(nest, 0), kir_constant(kir, DTYPE_BOOL, (Scalar){0}));
  walk(nest, with_own_values(nest, *point),
       (Job){.axes = axes, .at_each_point = apply_masks, .context = &masking});
  Instruction *any_seen = kir_load(kir, masking.any_seen, number(nest, 0));
  kir_open(kir, (Instruction){KIR_IF, .args = {any_seen}});
}

static bool has_weights(Values weights, const Value *softmax) {
  ARRAY_EACH (weight, weights)
    if ((*weight)->constant.integer == softmax->id) return true;
  return false;
}

Values find_weights(Nest *nest, const Point *point, Job *job) {
  Values weights = {0}, exponents = {0}, others = {0};
  Variables axes = 0;
  ARRAY_EACH (sum, job->reductions) {
    const Value *softmax = weighted_by(nest->body, *sum), *weight = (*sum)->args[0];
    if (!softmax || storage_of(nest, *sum)->partials_in || nest->kept[weight->id].filled ||
        has_weights(weights, softmax))
      continue;
    ARRAY_PUSH(nest->arena, weights, weight);
    ARRAY_PUSH(nest->arena, exponents, weight->args[0]);
    axes |= weight->axes;
  }
  ARRAY_EACH (loop, point->pending)
    if (loop->kind != LOOP_UNROLLED && runs_along(loop, axes)) return (Values){0};
  if (!weights.count) return weights;

  ARRAY_EACH (weight, weights) declare_for_step(nest, point, *weight, "weight");
  Cursor outside = nest->kir->cursor;
  skip_if_masked(nest, point, weights, axes);
  Point own = with_own_values(nest, *point);
  sum_together(nest, &own, &(Job){.goals = exponents});
  walk(nest, own, (Job){.axes = axes, .at_each_point = keep_exponents, .context = &weights});
  ARRAY_EACH (weight, weights) {
    exponentiate(nest, point, *weight);
    nest->kept[(*weight)->id].filled = true;
  }
  nest->kir->cursor = outside;
  ARRAY_EACH (reduction, job->reductions)
    if (!has_weights(weights, *reduction)) ARRAY_PUSH(nest->arena, others, *reduction);
  job->reductions = others;
  return weights;
}
