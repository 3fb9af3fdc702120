#include "passes/body/narrowing.h"

#include <math.h>

enum { LARGEST_EXACT = 1 << 24 }; // Every integer up to this is an f32.

// Before any wrapping.
static double result_magnitude(Op op, const Value *const *args) {
  switch (op) {
  case OP_ADD:
  case OP_SUB: return args[0]->magnitude + args[1]->magnitude;
  case OP_MUL: return args[0]->magnitude * args[1]->magnitude;
  case OP_NEG:
  case OP_ABS:
  case OP_SHR:
  case OP_FLOORDIV: return args[0]->magnitude;
  case OP_MOD: return args[1]->magnitude;
  case OP_MAXIMUM:
  case OP_MINIMUM: return fmax(args[0]->magnitude, args[1]->magnitude);
  case OP_SELECT: return fmax(args[1]->magnitude, args[2]->magnitude);
  default: return INFINITY;
  }
}

double magnitude_of(const Value *value) {
  if (dtype_is_float(value->type)) return INFINITY;
  if (value->kind == VALUE_CONSTANT) return fabs((double)value->constant.integer);
  double of_type = value->narrow == DTYPE_BOOL ? 1
                   : value->narrow == DTYPE_U8 ? UINT8_MAX
                                               : ldexp(1, 8 * dtype_bytes(value->narrow) - 1);
  if (value->kind != VALUE_OP) return value->magnitude ? fmin(of_type, value->magnitude) : of_type;
  if (value->op != OP_CAST) return fmin(of_type, result_magnitude(value->op, value->args));
  // A small negative number makes a large u8.
  return value->narrow == DTYPE_U8 ? of_type : fmin(of_type, value->args[0]->magnitude);
}

const Value *before_widening(const Value *value) {
  bool is_cast = value->kind == VALUE_OP && value->op == OP_CAST && value->type == DTYPE_I64;
  return is_cast && value->args[0]->type == DTYPE_I32 ? value->args[0] : NULL;
}

// Whether a cast to i32 is exact, and folds away.
static bool is_widened(const Value *value) {
  if (before_widening(value)) return true;
  if (value->magnitude > INT32_MAX) return false;
  if (value->kind != VALUE_OP) return value->kind == VALUE_CONSTANT;
  const Value *const *args = value->args;
  return value->op == OP_CAST ? args[0]->type == DTYPE_BOOL
                              : value->op == OP_SELECT && args[1]->kind == VALUE_CONSTANT &&
                                    args[2]->kind == VALUE_CONSTANT;
}

const Value *narrowed_op(Builder *builder, Op op, const Value *const *args) {
  const OpInfo *info = op_info(op);
  int first = op == OP_SELECT, constants = 0;
  for (int i = first; i < info->arity; i++) {
    if (args[i]->type != DTYPE_I64 || !is_widened(args[i])) return NULL;
    constants += args[i]->kind == VALUE_CONSTANT;
  }
  bool compares = info->gives == GIVES_BOOL;
  // A shift's count means something else at another width.
  if (constants == info->arity - first || op == OP_SHR ||
      (!compares && result_magnitude(op, args) > INT32_MAX))
    return NULL;
  const Value *narrow[] = {args[0], NULL, NULL};
  for (int i = first; i < info->arity; i++) narrow[i] = value_cast(builder, args[i], DTYPE_I32);
  const Value *result = value_op(builder, op, narrow, false);
  return compares ? result : value_cast(builder, result, DTYPE_I64);
}

// Which argument of a product is a whole constant that keeps the other's sign, or -1.
static int whole_factor(const Value *product) {
  for (int i = 0; i < 2; i++) {
    const Value *factor = product->args[i];
    if (factor->kind == VALUE_CONSTANT && factor->constant.real >= 1 &&
        factor->constant.real <= LARGEST_EXACT &&
        factor->constant.real == floor(factor->constant.real))
      return i;
  }
  return -1;
}

// Of a float that is a converted i32, or a multiple of one. Infinite for any other.
static double whole_magnitude(const Value *value) {
  if (value->kind != VALUE_OP || value->narrow != value->type) return INFINITY;
  if (value->op == OP_CAST)
    return value->args[0]->type == DTYPE_I32 ? value->args[0]->magnitude : INFINITY;
  int factor = value->op == OP_MUL ? whole_factor(value) : -1;
  if (factor < 0) return INFINITY;
  return value->args[factor]->constant.real * whole_magnitude(value->args[!factor]);
}

static const Value *as_i32(Builder *builder, const Value *whole) {
  if (whole->op == OP_CAST) return whole->args[0];
  int factor = whole_factor(whole);
  const Value *other = as_i32(builder, whole->args[!factor]);
  return VALUE_OP_OF(builder, OP_MUL, other, value_cast(builder, whole->args[factor], DTYPE_I32));
}

const Value *whole_sum(Builder *builder, Op op, const Value *const *args) {
  if ((op != OP_ADD && op != OP_SUB) || !dtype_is_float(args[0]->type) ||
      whole_magnitude(args[0]) + whole_magnitude(args[1]) > LARGEST_EXACT)
    return NULL;
  const Value *first = as_i32(builder, args[0]), *second = as_i32(builder, args[1]);
  return value_cast(builder, VALUE_OP_OF(builder, op, first, second), args[0]->type);
}
