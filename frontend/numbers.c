// Arithmetic on numbers alone happens now, in i64 or f64, and leaves nothing in the graph.
// Arithmetic on dynamic dims stays symbolic for as long as the result could be a size.
#include <math.h>

#include "frontend/elaborator.h"
#include "ir/interpreter.h"

enum { HIGHEST_SYMBOLIC_POWER = 8 };

static bool overflows(Op op, int64_t a, int64_t b, int64_t result) {
  int64_t unused;
  switch (op) {
  case OP_ADD: return __builtin_add_overflow(a, b, &unused);
  case OP_SUB: return __builtin_sub_overflow(a, b, &unused);
  case OP_MUL: return __builtin_mul_overflow(a, b, &unused);
  case OP_NEG:
  case OP_ABS: return a == INT64_MIN;
  case OP_FLOORDIV: return a == INT64_MIN && b == -1;
  case OP_SHL: return b >= 64 ? a != 0 : b >= 0 && result >> b != a;
  case OP_POW: return fabs(pow((double)a, (double)b)) >= 0x1p63;
  default: return false;
  }
}

static Value fold_known(Elaborator *e, Op op, DType dtype, const Value *args, int count) {
  // As in Python, 2 ** -1 is a half.
  if (op == OP_POW && dtype == DTYPE_I64 && args[1].number.integer < 0) dtype = DTYPE_F64;
  Scalar operands[3] = {0};
  bool wrapped = false;
  for (int i = 0; i < count; i++) {
    operands[i] = dtype == DTYPE_F64 && args[i].is_wrapped
                      ? node_as(e, args[i], dtype)->as.constant // For its warning.
                      : scalar_cast(args[i].number, args[i].dtype, dtype);
    wrapped |= args[i].is_wrapped;
  }
  Scalar result = evaluate_op(op, dtype, operands);
  Value value = number_value(op_info(op)->gives == GIVES_BOOL ? DTYPE_BOOL : dtype, result);
  value.is_wrapped =
      value.dtype == DTYPE_I64 &&
      (wrapped || overflows(op, operands[0].integer, operands[1].integer, result.integer));
  return value;
}

static const Expr *symbolic_power(Elaborator *e, const Expr *base, const Expr *exponent) {
  if (!expr_is_constant(exponent) || (uint64_t)exponent->constant > HIGHEST_SYMBOLIC_POWER)
    return NULL;
  const Expr *power = constant_size(e, 1);
  for (int i = 0; i < exponent->constant; i++) power = expr_mul(e->algebra, power, base);
  return power;
}

static const Expr *fold_sizes(Elaborator *e, Op op, const Expr *a, const Expr *b) {
  switch (op) {
  case OP_NEG: return expr_times(e->algebra, a, -1);
  case OP_ADD: return expr_add(e->algebra, a, b);
  case OP_SUB: return expr_sub(e->algebra, a, b);
  case OP_MUL: return expr_mul(e->algebra, a, b);
  case OP_FLOORDIV: return expr_div(e->algebra, a, b);
  case OP_MOD: return expr_mod(e->algebra, a, b);
  case OP_POW: return symbolic_power(e, a, b);
  default: return NULL;
  }
}

Value fold_numbers(Elaborator *e, Op op, DType dtype, const Value *args, int count) {
  bool known = true, symbolic = dtype == DTYPE_I64;
  for (int i = 0; i < count; i++) {
    known &= args[i].kind == VALUE_NUMBER;
    symbolic &= args[i].kind != VALUE_TENSOR && !args[i].is_wrapped;
  }
  if (known) return fold_known(e, op, dtype, args, count);
  if (!symbolic) return (Value){0};
  const Expr *sizes[3] = {0};
  for (int i = 0; i < count; i++)
    sizes[i] = args[i].kind == VALUE_SIZE ? args[i].size : constant_size(e, args[i].number.integer);
  e->done.steps += (int64_t)(sizes[0]->weight + 1) * (sizes[count - 1]->weight + 1);
  const Expr *size = fold_sizes(e, op, sizes[0], sizes[count - 1]);
  return size ? size_value(checked_size(e, size)) : (Value){0};
}
