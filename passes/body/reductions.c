// Two reductions that follow each other can sometimes share a sweep. The forms are found in the
// values, where every spelling of a softmax or a variance looks alike, and where a rounding between
// the two is a cast that spoils the match.
#include "passes/body/reductions.h"

#include <math.h>
#include <string.h>

static const Reducer reducers[OP_COUNT] = {
    [OP_SUM] = REDUCER_SUM,
    [OP_PROD] = REDUCER_PRODUCT,
    [OP_MAX] = REDUCER_MAX,
    [OP_MIN] = REDUCER_MIN,
    [OP_ANY] = REDUCER_ANY,
    [OP_ALL] = REDUCER_ALL,
    [OP_CENTRE] = REDUCER_COMMON,
    [OP_ARGMAX] = REDUCER_ARGMAX,
    [OP_ARGMIN] = REDUCER_ARGMIN,
    [OP_CUMSUM] = REDUCER_SUM,
    [OP_CUMPROD] = REDUCER_PRODUCT,
    [OP_CUMMAX] = REDUCER_MAX,
    [OP_CUMMIN] = REDUCER_MIN,
    [OP_LOGCUMSUMEXP] = REDUCER_LOG_SUM,
    [OP_LINEAR_SCAN] = REDUCER_LINEAR,
};

static bool is_op(const Value *value, Op op) { return value->kind == VALUE_OP && value->op == op; }

static bool is_count(const Value *value, const Expr *count) {
  if (is_op(value, OP_CAST) && value->narrow == value->type)
    return value->args[0]->kind == VALUE_INDEX && value->args[0]->index == count;
  return value->kind == VALUE_CONSTANT && expr_is_constant(count) &&
         value->constant.real == (double)count->constant;
}

static bool is_centre(const Value *value) {
  return is_op(value, OP_SELECT) && value->args[1]->kind == VALUE_REDUCE &&
         value->args[1]->reducer == REDUCER_COMMON;
}

// The sum that this value is the mean of, or NULL.
static const Value *sum_behind_mean(const Value *mean, const Expr *count) {
  if (is_centre(mean)) mean = mean->args[2];
  if (is_op(mean, OP_DIV) && is_count(mean->args[1], count)) return mean->args[0];
  bool scaled = is_op(mean, OP_MUL) && mean->args[1]->kind == VALUE_CONSTANT &&
                expr_is_constant(count) &&
                mean->args[1]->constant.real * (double)count->constant == 1;
  return scaled ? mean->args[0] : NULL;
}

static bool is_exponential(const Value *value) {
  return is_op(value, OP_EXP) || is_op(value, OP_EXP_NONPOSITIVE);
}

// Whether the terms are exp(x - max(x)) or (x - mean(x))^2. If so, returns the inner reduction.
static const Value *match_online(const Reduction *reduction, Reducer online) {
  const Value *inner = NULL;
  for (int i = 0; i < reduction->terms.count; i++) {
    const Value *term = reduction->terms.items[i];
    bool shaped = online == REDUCER_SOFTMAX ? is_exponential(term)
                                            : is_op(term, OP_MUL) && term->args[0] == term->args[1];
    if (!shaped || !is_op(term->args[0], OP_SUB)) return NULL;
    const Value *x = term->args[0]->args[0], *centre = term->args[0]->args[1];
    if (online == REDUCER_MOMENTS) centre = sum_behind_mean(centre, reduction->count);
    if (!centre || (inner && centre != inner) || centre->over != reduction->over) return NULL;
    inner = centre;
    if (inner->reducer == REDUCER_DOT || inner->arg_count != reduction->terms.count ||
        inner->args[i] != x)
      return NULL;
  }
  return inner->reducer == (online == REDUCER_SOFTMAX ? REDUCER_MAX : REDUCER_SUM) ? inner : NULL;
}

static const Value *real_constant(Builder *builder, DType type, double value) {
  return value_constant(builder, type, (Scalar){.real = value});
}

static const Value *mean_of(Builder *builder, const Value *sum, const Expr *count) {
  return VALUE_OP_OF(builder, OP_DIV, sum,
                     value_cast(builder, value_index(builder, DTYPE_I64, count), sum->type));
}

// If it is exp(x - max(x)) along these axes, returns x.
static const Value *softmax_input(const Value *exponential, Variables over) {
  const Reduction sum = {.over = over, .terms = {&exponential, 1, 1}};
  const Value *maximum = match_online(&sum, REDUCER_SOFTMAX);
  return maximum ? maximum->args[0] : NULL;
}

static bool is_total(const Value *total, const Value *exponential, Variables over) {
  return total->over == over && total->arg_count == 1 && !total->is_carry &&
         (total->reducer == REDUCER_SUM ? total->args[0] == exponential
                                        : total->reducer == REDUCER_SOFTMAX &&
                                              total->args[0] == softmax_input(exponential, over));
}

// What is divided by its own total along these axes to give the value, or NULL.
static const Value *before_normalising(const Value *value, Variables over) {
  bool divides = is_op(value, OP_DIV) ||
                 (value->kind == VALUE_CALL && strcmp(value->callee, "divide_by_f32") == 0);
  if (divides) return is_total(value->args[1], value->args[0], over) ? value->args[0] : NULL;
  for (int i = 0; i < 2 && is_op(value, OP_MUL); i++) {
    const Value *inverse = value->args[i];
    if (is_op(inverse, OP_DIV) && inverse->args[0]->kind == VALUE_CONSTANT &&
        inverse->args[0]->constant.real == 1 && is_total(inverse->args[1], value->args[!i], over))
      return value->args[!i];
  }
  return NULL;
}

// The sum of `factor * other` in one sweep, or NULL. The factor must be a softmax, or its
// exponentials, and the same all along some axis of the other.
static const Value *weighted_sum(Builder *builder, const Reduction *reduction, const Value *factor,
                                 const Value *other) {
  Body *body = builder->body;
  const Value *unnormalised = before_normalising(factor, reduction->over);
  const Value *x = softmax_input(unnormalised ? unnormalised : factor, reduction->over);
  Variables lacked = x ? reduction->axes & other->axes & ~x->axes : 0;
  if (body->weighted) lacked &= body->weighted;
  if (!lacked || other->phase > x->phase) return NULL;
  body->weighted = VARIABLE(31 - __builtin_clz(lacked));
  Value softmax = {.kind = VALUE_REDUCE,
                   .type = x->type,
                   .narrow = x->type,
                   .axes = reduction->axes & ~body->weighted,
                   .arg_count = 1,
                   .args = &x,
                   .reducer = REDUCER_SOFTMAX,
                   .over = reduction->over},
        weight = softmax, sum = softmax;
  const Value *total = value_add(builder, softmax);
  weight.kind = VALUE_WEIGHT;
  weight.axes |= reduction->over;
  weight.over = 0;
  weight.constant.integer = total->id;
  sum.reducer = REDUCER_DOT;
  sum.axes = reduction->axes;
  sum.arg_count = 2;
  const Value *terms[] = {value_add(builder, weight), other};
  sum.args = terms;
  const Value *result = value_add(builder, sum);
  // The total is NaN if every term is -inf, as the exponentials would have been, or there are none.
  result = unnormalised ? VALUE_OP_OF(builder, OP_DIV, result, total)
                        : VALUE_OP_OF(builder, OP_SELECT, VALUE_OP_OF(builder, OP_ISNAN, total),
                                      total, result);
  return VALUE_OP_OF(builder, OP_SELECT,
                     value_test(builder, expr_plus(builder->algebra, reduction->count, -1)), result,
                     real_constant(builder, result->type, 0));
}

static double sum_magnitude(const Reduction *reduction) {
  if (reduction->op != OP_SUM || !expr_is_constant(reduction->count)) return INFINITY;
  double largest = 0;
  ARRAY_EACH (term, reduction->terms) largest = fmax(largest, (*term)->magnitude);
  return largest * (double)reduction->count->constant;
}

static const Value *reduce_terms(Builder *builder, const Reduction *reduction) {
  const Value *first = reduction->terms.items[0];
  Value value = {.kind = VALUE_REDUCE,
                 .reducer = reducers[reduction->op],
                 .over = reduction->over,
                 .axes = reduction->axes,
                 .magnitude = sum_magnitude(reduction)};
  value.needs_grid_reduction = reduces_across_rows(builder->body, &value);
  value.type = value.narrow =
      reduction->positions.count ? reduction->positions.items[0]->type : first->type;
  bool float_sum = reduction->op == OP_SUM && dtype_is_float(first->type);
  for (Reducer online = REDUCER_SOFTMAX; online <= REDUCER_MOMENTS; online++) {
    const Value *inner =
        float_sum && reduces_row(builder->body, &value) ? match_online(reduction, online) : NULL;
    builder->body->could_be_online |= inner != NULL;
    if (!inner || builder->form != FORM_ONLINE) continue;
    value.reducer = online;
    value.args = inner->args;
    value.arg_count = inner->arg_count;
    const Value *result = value_add(builder, value), *centre = first->args[0]->args[1];
    // A running mean rounds, even in a constant row.
    return online == REDUCER_MOMENTS && is_centre(centre)
               ? VALUE_OP_OF(builder, OP_SELECT, centre->args[0],
                             real_constant(builder, result->type, 0), result)
               : result;
  }

  bool products = float_sum && reduction->owns_products;
  ARRAY_EACH (term, reduction->terms) products &= is_op(*term, OP_MUL);
  for (int i = 0; i < 2 && products && reduction->terms.count == 1; i++) {
    const Value *sum = reduces_row(builder->body, &value)
                           ? weighted_sum(builder, reduction, first->args[i], first->args[!i])
                           : NULL;
    if (sum) return sum;
  }
  Values args = {0};
  for (int i = 0; i < reduction->terms.count; i++) {
    const Value *term = reduction->terms.items[i];
    ARRAY_PUSH(builder->arena, args, products ? term->args[0] : term);
    if (products) ARRAY_PUSH(builder->arena, args, term->args[1]);
    if (reduction->positions.count) ARRAY_PUSH(builder->arena, args, reduction->positions.items[i]);
  }
  if (products) value.reducer = REDUCER_DOT;
  value.args = args.items;
  value.arg_count = args.count;
  return value_add(builder, value);
}

// Counts, and other sums of a few small integers, take half the registers in 32 bits.
static const Value *sum_in_32_bits(Builder *builder, const Reduction *reduction) {
  if (reduction->terms.items[0]->type != DTYPE_I64 || sum_magnitude(reduction) > INT32_MAX)
    return NULL;
  Reduction narrow = *reduction;
  narrow.terms = (Values){0};
  ARRAY_EACH (term, reduction->terms)
    ARRAY_PUSH(builder->arena, narrow.terms, value_cast(builder, *term, DTYPE_I32));
  return value_cast(builder, reduce_terms(builder, &narrow), DTYPE_I64);
}

const Value *value_reduce(Builder *builder, const Reduction *reduction) {
  const Value *count = sum_in_32_bits(builder, reduction);
  if (count) return count;
  const Value *result = reduce_terms(builder, reduction);
  if (reduction->op != OP_CENTRE) return result;
  Reduction sum = *reduction;
  sum.op = OP_SUM;
  sum.owns_products = false;
  const Value *is_constant = VALUE_OP_OF(builder, OP_LT, VALUE_OP_OF(builder, OP_ABS, result),
                                         real_constant(builder, result->type, INFINITY));
  return VALUE_OP_OF(builder, OP_SELECT, is_constant, result,
                     mean_of(builder, reduce_terms(builder, &sum), sum.count));
}

const Value *value_scan(Builder *builder, Op op, Variables axes, Values terms) {
  Variables over = axes_set(builder->body->reduced);
  DType type = terms.items[0]->type;
  const Value *carry = value_add(builder, (Value){.kind = VALUE_REDUCE,
                                                  .type = type,
                                                  .narrow = type,
                                                  .axes = axes & ~over,
                                                  .arg_count = terms.count,
                                                  .args = terms.items,
                                                  .reducer = reducers[op],
                                                  .over = over,
                                                  .is_carry = true});
  const Value *args[] = {carry, terms.items[0], ARRAY_LAST(terms)};
  return value_add(builder, (Value){.kind = VALUE_SCAN,
                                    .type = type,
                                    .narrow = type,
                                    .axes = axes,
                                    .arg_count = 1 + terms.count,
                                    .args = args});
}

static const Value *combine_centre(Builder *builder, Values terms) {
  const Value *first = terms.items[0], *same = VALUE_OP_OF(builder, OP_EQ, first, first);
  for (int i = 1; i < terms.count; i++) {
    const Value *equal = VALUE_OP_OF(builder, OP_EQ, first, terms.items[i]);
    same = i == 1 ? equal : VALUE_OP_OF(builder, OP_AND, same, equal);
  }
  const Value *sum = value_written_out(builder, &(Reduction){OP_SUM, .terms = terms});
  return VALUE_OP_OF(builder, OP_SELECT, same, first,
                     mean_of(builder, sum, expr_constant(builder->algebra, terms.count)));
}

Op reduction_step(Op op) { return reducer_info(reducers[op])->step; }

const Value *value_written_out(Builder *builder, const Reduction *reduction) {
  if (reduction->op == OP_CENTRE) return combine_centre(builder, reduction->terms);
  // A sum starts from +0, so that of negative zeros is +0.
  DType type = reduction->terms.items[0]->type;
  const Value *total = reduction->op == OP_SUM ? value_constant(builder, type, (Scalar){0}) : NULL;
  bool contracts = total && reduction->owns_products && dtype_is_float(type);
  ARRAY_EACH (each, reduction->terms) {
    const Value *term = *each;
    total = contracts && is_op(term, OP_MUL)
                ? VALUE_OP_OF(builder, OP_FMA, term->args[0], term->args[1], total)
            : total ? VALUE_OP_OF(builder, reduction_step(reduction->op), total, term)
                    : term;
  }
  return total;
}
