// Interval arithmetic on one element. Nearly every op is monotonic on each side of zero, so its
// extremes lie at the ends of its operands' ranges, or at zero.
#include <math.h>

#include "ir/interpreter.h"
#include "tests/random/bounds.h"

Range range_anything(DType dtype) {
  if (dtype_is_float(dtype)) return (Range){{.real = -INFINITY}, {.real = INFINITY}};
  if (dtype == DTYPE_BOOL) return (Range){{.integer = 0}, {.integer = 1}};
  return (Range){{.integer = INT64_MIN}, {.integer = INT64_MAX}};
}

bool range_is_anything(Range range, DType dtype) {
  Range all = range_anything(dtype);
  return range.low.integer == all.low.integer && range.high.integer == all.high.integer;
}

// -0 comes before 0.
static bool precedes(Scalar a, Scalar b, DType dtype) {
  if (!dtype_is_float(dtype)) return a.integer < b.integer;
  return a.real < b.real || (a.real == b.real && signbit(a.real) && !signbit(b.real));
}

bool range_holds(Range range, DType dtype, Scalar value) {
  if (range_is_anything(range, dtype)) return true;
  if (dtype_is_float(dtype) && (isnan(value.real) || isnan(range.low.real)))
    return isnan(value.real) && isnan(range.low.real);
  return !precedes(value, range.low, dtype) && !precedes(range.high, value, dtype);
}

Range range_hull(Range a, Range b, DType dtype) {
  if (dtype_is_float(dtype) && (isnan(a.low.real) || isnan(b.low.real)))
    return isnan(a.low.real) && isnan(b.low.real) ? a : range_anything(dtype);
  return (Range){precedes(b.low, a.low, dtype) ? b.low : a.low,
                 precedes(a.high, b.high, dtype) ? b.high : a.high};
}

static Range point(Scalar value) { return (Range){value, value}; }

static Range rounded(Range range, DType dtype) {
  if (range_is_anything(range, DTYPE_F64)) return range;
  return (Range){scalar_cast(range.low, DTYPE_F64, dtype),
                 scalar_cast(range.high, DTYPE_F64, dtype)};
}

Range range_loosened(Range range, double relative, double absolute, DType dtype) {
  if (isfinite(range.low.real)) range.low.real -= relative * fabs(range.low.real) + absolute;
  if (isfinite(range.high.real)) range.high.real += relative * fabs(range.high.real) + absolute;
  return rounded(range, dtype);
}

// The places in a range where an extreme can lie. Returns how many there are.
static int landmarks(Range range, DType dtype, Scalar *marks) {
  int count = 0;
  marks[count++] = range.low;
  if (range_is_point(range)) return count;
  marks[count++] = range.high;
  const Scalar zeros[] = {{.integer = 0}, {.real = -0.0}};
  for (int i = 0; i < (dtype_is_float(dtype) ? 2 : 1); i++)
    if (range_holds(range, dtype, zeros[i])) marks[count++] = zeros[i];
  return count;
}

static bool overlap(Range a, Range b, DType dtype) {
  if (dtype_is_float(dtype)) return a.low.real <= b.high.real && b.low.real <= a.high.real;
  return a.low.integer <= b.high.integer && b.low.integer <= a.high.integer;
}

// Whether the op's values at the landmarks bound all its values.
static bool is_tame(Op op, DType dtype, const Range *args) {
  switch (op) {
  case OP_EQ:
  case OP_NE: return !overlap(args[0], args[1], dtype);
  case OP_LT:
  case OP_LE:
  case OP_MAXIMUM:
  case OP_MINIMUM: return true;
  case OP_MOD:
  case OP_FLOORDIV: return false;
  case OP_POW: return dtype_is_float(dtype) && (range_is_point(args[1]) || args[0].low.real > 0);
  default: return !dtype_is_integer(dtype); // Integers wrap.
  }
}

static Range range_at_landmarks(Op op, DType dtype, const Range *args) {
  const OpInfo *info = op_info(op);
  DType result = info->gives == GIVES_BOOL ? DTYPE_BOOL : dtype;
  Scalar marks[3][4] = {0};
  int counts[3] = {1, 1, 1};
  for (int i = 0; i < info->arity; i++) {
    if (dtype != DTYPE_BOOL && range_is_anything(args[i], dtype)) return range_anything(result);
    counts[i] = landmarks(args[i], dtype, marks[i]);
  }
  Range hull = point(evaluate_op(op, dtype, (Scalar[]){marks[0][0], marks[1][0], marks[2][0]}));
  if (counts[0] * counts[1] * counts[2] == 1) return hull;
  if (!is_tame(op, dtype, args)) return range_anything(result);
  if (op == OP_SIN || op == OP_COS) {
    double width = args[0].high.real - args[0].low.real;
    return isfinite(width) ? range_loosened(hull, 0, width, DTYPE_F64) : range_anything(result);
  }
  for (int i = 0; i < counts[0]; i++)
    for (int j = 0; j < counts[1]; j++)
      for (int k = !i && !j; k < counts[2]; k++) {
        Scalar corner[] = {marks[0][i], marks[1][j], marks[2][k]};
        hull = range_hull(hull, point(evaluate_op(op, dtype, corner)), result);
      }
  return hull;
}

Range range_of_op(Op op, DType dtype, const Range *args) {
  Range range = range_at_landmarks(op, dtype, args);
  if ((op != OP_MAXIMUM && op != OP_MINIMUM) || !dtype_is_float(dtype)) return range;
  // Between -0 and 0, either may win.
  for (int i = 0; i < 2; i++) {
    if (range.low.real == 0 && range_holds(args[i], dtype, (Scalar){.real = -0.0}))
      range.low.real = -0.0;
    if (range.high.real == 0 && range_holds(args[i], dtype, (Scalar){.real = 0}))
      range.high.real = 0;
  }
  return range;
}

static Range range_of_cast(Range range, DType from, DType to) {
  if (from != DTYPE_BOOL && range_is_anything(range, from)) return range_anything(to);
  Scalar marks[4];
  int count = landmarks(range, from, marks);
  Range hull = point(scalar_cast(marks[0], from, to));
  for (int i = 0; i < count && count > 1; i++) {
    Scalar cast = scalar_cast(marks[i], from, to);
    bool wraps = dtype_is_integer(from) && dtype_is_integer(to) && cast.integer != marks[i].integer;
    hull = range_hull(hull, wraps ? range_anything(to) : point(cast), to);
  }
  return hull;
}

// The error that the language allows an op, in ulps, or 0 if it is exact or correctly rounded.
static double allowed_ulps(Op op, Range arg, bool fast_math) {
  switch (op) {
  case OP_DIV:
  case OP_SQRT: return fast_math ? 4 : 0;
  case OP_MOD: return 0;
  case OP_FMA: // The reference rounds it twice.
  case OP_FLOORDIV: return 1;
  case OP_DECAY: return 34 + fmin(fabs(arg.low.real), 1000);
  case OP_SIGMOID:
  case OP_NORMAL_CDF: return 8;
  default: return op_info(op)->instructions > 3 ? 4 : 0;
  }
}

static bool is_never_negative(const Node *node) {
  return node->op == OP_EXP || node->op == OP_EXP2 || node->op == OP_DECAY ||
         node->op == OP_SIGMOID || (node->op == OP_MUL && node->args[0] == node->args[1]);
}

Range range_of_node(const Node *node, const Range *args, bool fast_math) {
  Op op = node->op;
  DType dtype = node->dtype, operands = node->args[node->arg_count - 1]->dtype;
  if (op == OP_COPY) return args[0];
  if (op == OP_SELECT)
    return range_is_point(args[0]) ? args[args[0].low.integer ? 1 : 2]
                                   : range_hull(args[1], args[2], dtype);
  if (op == OP_CAST) {
    Range cast = range_of_cast(args[0], operands, dtype);
    if (!fast_math || !node->as.implicit || !dtype_is_float(dtype)) return cast;
    return range_hull(cast, range_of_cast(args[0], operands, DTYPE_F64), dtype);
  }
  Range exact = range_of_op(op, operands, args);
  if (!dtype_is_float(dtype) || range_is_anything(exact, dtype)) return exact;

  Range range = rounded(exact, dtype);
  double relative = 2 * half_ulp(dtype) * allowed_ulps(op, args[0], fast_math);
  if (relative > 0) {
    // A 16-bit result may come from a cheaper formula, and the reference's own f64 is inexact.
    relative = node->as.coarse && op != OP_FMA ? 0x1p-10 : relative + 0x1p-50;
    // gelu may be off by 4 ulp of x where x < 0.
    double absolute = op == OP_NORMAL_CDF ? 8 * half_ulp(dtype) : negligible(dtype);
    range = range_loosened(exact, relative, absolute, dtype);
  }
  // It may be contracted, and so never rounded.
  if (fast_math) range = range_hull(range, exact, dtype);
  if (fast_math && op == OP_MUL) range = range_loosened(range, 0x1p-52, 0, DTYPE_F64);
  if (is_never_negative(node) && signbit(range.low.real) && !isnan(range.low.real))
    range.low.real = 0;
  return range;
}
