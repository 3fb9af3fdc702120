// Nearly every op is monotonic on each side of zero, so its extremes lie at the ends of its
// operands' ranges, or at zero. These are the critical points.
#include "driver/bounds/arithmetic.h"

#include "ir/interpreter.h"

// Returns how many there are.
static int critical_points(Range range, DType dtype, Scalar *points) {
  int count = 0;
  points[count++] = range.low;
  if (range_is_point(range)) return count;
  points[count++] = range.high;
  const Scalar zeros[] = {{.integer = 0}, {.real = -0.0}};
  for (int i = 0; i < (dtype_is_float(dtype) ? 2 : 1); i++)
    if (range_holds(range, dtype, zeros[i])) points[count++] = zeros[i];
  return count;
}

static bool overlap(Range a, Range b, DType dtype) {
  if (dtype_is_float(dtype)) return a.low.real <= b.high.real && b.low.real <= a.high.real;
  return a.low.integer <= b.high.integer && b.low.integer <= a.high.integer;
}

static double integer_magnitude(Range range) {
  return fmax(-(double)range.low.integer, (double)range.high.integer);
}

static bool integer_op_is_monotonic(Op op, DType dtype, const Range *args) {
  double limit = dtype == DTYPE_I32 ? 0x1p31 : 0x1p62, first = integer_magnitude(args[0]);
  switch (op) {
  case OP_SIGN: return true;
  case OP_NOT:
  case OP_NEG:
  case OP_ABS: return first < limit;
  case OP_ADD:
  case OP_SUB: return first + integer_magnitude(args[1]) < limit;
  case OP_MUL: return first * integer_magnitude(args[1]) < limit;
  case OP_FLOORDIV: return args[1].low.integer > 0;
  case OP_SHR: return range_is_point(args[1]);
  default: return false;
  }
}

// Whether the op's values at the critical points bound all its values.
static bool is_monotonic(Op op, DType dtype, const Range *args) {
  if (op == OP_EQ || op == OP_NE) return !overlap(args[0], args[1], dtype);
  if (op == OP_LT || op == OP_LE || op == OP_MAXIMUM || op == OP_MINIMUM) return true;
  if (dtype_is_integer(dtype)) return integer_op_is_monotonic(op, dtype, args);
  if (op == OP_POW && range_is_nan(args[1], dtype))
    return !overlap(args[0], range_real(1, 1), dtype);
  if (op == OP_POW) return args[0].low.real > (range_is_point(args[1]) ? -INFINITY : 0);
  // Across a pole, the tangent ends below where it began.
  if (op == OP_TAN)
    return args[0].high.real - args[0].low.real < 1 &&
           tan(args[0].low.real) <= tan(args[0].high.real);
  if (op != OP_MOD && op != OP_FMOD && op != OP_FLOORDIV) return true;
  if (!range_is_finite(args[0]) || !range_is_finite(args[1]) ||
      overlap(args[1], range_real(0, 0), dtype))
    return false;
  if (op == OP_FLOORDIV) return true;
  // C's remainder is that of the magnitudes, with a sign.
  Range operands[3] = {args[0], args[1]};
  for (int i = 0; op == OP_FMOD && i < 2; i++) operands[i] = range_of_op(OP_ABS, dtype, &args[i]);
  Range quotient = range_of_op(OP_FLOORDIV, dtype, operands);
  return range_is_point(quotient) && range_magnitude(quotient) < 0x1p50;
}

// A remainder is smaller than its divisor. Python's has the divisor's sign, and C's the dividend's.
static Range range_of_any_remainder(Op op, DType dtype, const Range *args) {
  Range zero = dtype_is_float(dtype) ? range_real(-0.0, 0) : (Range){0};
  bool may_be_nan =
      dtype_is_float(dtype) && (!range_is_finite(args[0]) || overlap(args[1], zero, dtype));
  if (may_be_nan || range_is_nan(args[1], dtype)) return range_anything(dtype);
  if (op == OP_MOD) return range_hull(zero, args[1], dtype);
  double most = range_magnitude(args[1]);
  return range_real(fmax(-most, signbit(args[0].low.real) ? args[0].low.real : 0),
                    fmin(most, signbit(args[0].high.real) ? -0.0 : args[0].high.real));
}

static Range range_at_critical_points(Op op, DType dtype, const Range *args) {
  const OpInfo *info = op_info(op);
  DType result = info->gives == GIVES_BOOL ? DTYPE_BOOL : dtype;
  Scalar points[3][4] = {0};
  int counts[3] = {1, 1, 1};
  for (int i = 0; i < info->arity; i++) {
    if (dtype != DTYPE_BOOL && range_is_anything(args[i], dtype)) return range_anything(result);
    counts[i] = critical_points(args[i], dtype, points[i]);
  }
  Range hull =
      range_point(evaluate_op(op, dtype, (Scalar[]){points[0][0], points[1][0], points[2][0]}));
  if (counts[0] * counts[1] * counts[2] == 1) return hull;
  if (!is_monotonic(op, dtype, args))
    return op == OP_MOD || op == OP_FMOD ? range_of_any_remainder(op, dtype, args)
                                         : range_anything(result);
  if (op == OP_SIN || op == OP_COS) {
    double width = args[0].high.real - args[0].low.real;
    if (!isfinite(width)) return range_anything(result);
    return range_real(fmax(-1, hull.low.real - width), fmin(1, hull.low.real + width));
  }
  for (int i = 0; i < counts[0]; i++)
    for (int j = 0; j < counts[1]; j++)
      for (int k = !i && !j; k < counts[2]; k++) {
        Scalar corner[] = {points[0][i], points[1][j], points[2][k]};
        hull = range_hull(hull, range_point(evaluate_op(op, dtype, corner)), result);
      }
  return hull;
}

static inline Range range_between(double a, double b) {
  return scalar_precedes((Scalar){.real = b}, (Scalar){.real = a}, DTYPE_F64) ? range_real(b, a)
                                                                              : range_real(a, b);
}

// Between -0 and 0, either may win.
static Range with_either_zero(Range range, const Range *args) {
  for (int i = 0; i < 2; i++) {
    if (range.low.real == 0 && range_holds(args[i], DTYPE_F64, (Scalar){.real = -0.0}))
      range.low.real = -0.0;
    if (range.high.real == 0 && range_holds(args[i], DTYPE_F64, (Scalar){.real = 0}))
      range.high.real = 0;
  }
  return range;
}

Range range_of_op(Op op, DType dtype, const Range *args) {
  if (!dtype_is_float(dtype)) return range_at_critical_points(op, dtype, args);
  // Most of the time goes here, so the commonest ops have short cuts.
  if ((op == OP_ADD || op == OP_SUB || op == OP_MUL) && range_is_finite(args[0]) &&
      range_is_finite(args[1])) {
    double a = args[0].low.real, b = args[0].high.real, c = args[1].low.real, d = args[1].high.real;
    if (op == OP_ADD) return range_real(a + c, b + d);
    if (op == OP_SUB) return range_real(a - d, b - c);
    return range_hull(range_between(a * c, b * d), range_between(a * d, b * c), DTYPE_F64);
  }
  // The sign of a NaN depends on the device that made it.
  if (op == OP_COPYSIGN && (range_is_nan(args[1], dtype) || range_is_anything(args[1], dtype)))
    return range_at_critical_points(op, dtype, (Range[3]){args[0], range_real(-1, 1)});
  Range range = range_at_critical_points(op, dtype, args);
  return op == OP_MAXIMUM || op == OP_MINIMUM ? with_either_zero(range, args) : range;
}

Range range_of_cast(Range range, DType from, DType to) {
  if (range_is_point(range)) return range_point(scalar_cast(range.low, from, to));
  if (dtype_is_float(from) && dtype_is_float(to)) return range_rounded(range, to);
  Scalar points[4];
  int count = critical_points(range, from, points);
  Range hull = range_point(scalar_cast(points[0], from, to));
  for (int i = 0; i < count; i++) {
    Scalar cast = scalar_cast(points[i], from, to);
    bool wraps =
        dtype_is_integer(from) && dtype_is_integer(to) && cast.integer != points[i].integer;
    hull = range_hull(hull, wraps ? range_anything(to) : range_point(cast), to);
  }
  return hull;
}

// Floats of one sign have the order of their bits, or its reverse. A NaN may have any bits.
Range range_of_bitcast(Range range, DType from, DType to) {
  if (range_is_nan(range, from) || range_is_anything(range, from)) return range_anything(to);
  Range low = range_point(scalar_bitcast(range.low, from, to));
  Range high = range_point(scalar_bitcast(range.high, from, to));
  if (range_is_point(range)) return low;
  Range reals = dtype_is_float(from) ? range : (Range){low.low, high.low};
  bool in_order = !signbit(reals.low.real) == !signbit(reals.high.real) && !isnan(reals.low.real) &&
                  !isnan(reals.high.real);
  return in_order ? range_hull(low, high, to) : range_anything(to);
}
