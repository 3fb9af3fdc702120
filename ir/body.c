#include "ir/body.h"

#include <math.h>

Variables axes_set(AxisList axes) {
  Variables set = 0;
  for (int i = 0; i < axes.count; i++) set |= VARIABLE(axes.slots[i]);
  return set;
}

AxisList axes_range(AxisList axes, int first, int count) {
  AxisList range = {.count = count};
  for (int i = 0; i < count; i++) range.slots[i] = axes.slots[first + i];
  return range;
}

AxisList axes_join(AxisList outer, AxisList inner) {
  for (int i = 0; i < inner.count; i++) outer.slots[outer.count++] = inner.slots[i];
  return outer;
}

const Expr *axes_extent(Algebra *algebra, const Body *body, AxisList axes) {
  const Expr *extent = expr_constant(algebra, 1);
  for (int i = 0; i < axes.count; i++)
    extent = expr_mul(algebra, extent, body->extents[axes.slots[i]]);
  return extent;
}

const Expr *axes_position(Algebra *algebra, const Body *body, AxisList axes) {
  const Expr *position = expr_constant(algebra, 0);
  for (int i = 0; i < axes.count; i++) {
    const Expr *extent = body->extents[axes.slots[i]];
    position = expr_add(algebra, expr_mul(algebra, position, extent),
                        expr_variable(algebra, axes.slots[i], extent));
  }
  return position;
}

double axes_points(const Body *body, Variables axes, const int64_t *dims) {
  double points = 1;
  for (; axes; axes &= axes - 1) {
    int slot = __builtin_ctz(axes);
    points *= body->ragged & VARIABLE(slot) ? body->lengths[slot].typical
                                            : (double)expr_value(body->extents[slot], dims);
  }
  return points;
}

bool value_is_narrow_arithmetic(const Value *value) {
  if (value->kind != VALUE_OP || value->op != OP_CAST || !dtype_is_half(value->narrow))
    return false;
  const Value *inner = value->args[0];
  return inner->kind == VALUE_OP &&
         (inner->op == OP_ADD || inner->op == OP_SUB || inner->op == OP_MUL) &&
         inner->args[0]->narrow == value->narrow && inner->args[1]->narrow == value->narrow;
}

bool body_reduces(const Body *body, bool (*kind)(const Body *, const Value *)) {
  ARRAY_EACH (reduction, body->reductions) {
    if (kind(body, *reduction)) return true;
  }
  return false;
}

// The search is shallow, and gives up on anything deeper.
static bool is_cheap(const Body *body, const Value *value, int depth) {
  if (!depth || reduces_nested(body, value)) return false;
  for (int i = 0; i < value->arg_count; i++)
    if (!is_cheap(body, value->args[i], depth - 1)) return false;
  return true;
}

const Value *weight_mask(const Body *body, const Value *weight, bool *hides_if) {
  enum { DEEPEST = 6 };
  const Value *exponent = weight->args[0];
  if (exponent->kind != VALUE_OP || exponent->op != OP_SELECT) return NULL;
  *hides_if = exponent->args[1]->kind == VALUE_CONSTANT;
  const Value *hidden = exponent->args[*hides_if ? 1 : 2];
  return hidden->kind == VALUE_CONSTANT && hidden->constant.real == -INFINITY &&
                 is_cheap(body, exponent->args[0], DEEPEST)
             ? exponent->args[0]
             : NULL;
}

bool body_selects(const Body *body) {
  ARRAY_EACH (reduction, body->reductions) {
    if ((*reduction)->selected) return true;
  }
  return false;
}

const ReducerInfo *reducer_of(const Value *reduction, bool simd) {
  const ReducerInfo *info = reducer_info(reduction->reducer);
  return simd && !reduction->is_carry && info->simd_f32 && reduction_type(reduction) == DTYPE_F32
             ? info->simd_f32
             : info;
}

int reduction_field_bytes(const Value *reduction) {
  return dtype_bytes(reduction_type(reduction)) == 8 || dtype_bytes(reduction->type) == 8 ? 8 : 4;
}

int reduction_state_bytes(const Value *reduction, bool simd) {
  return reduction_field_bytes(reduction) * reducer_of(reduction, simd)->field_count;
}

int count_weighted_sums(const Body *body) {
  int sums = 0;
  ARRAY_EACH (reduction, body->reductions) sums += weighted_by(body, *reduction) != NULL;
  return sums;
}
