// What each elementwise op means, for one element. The interpreter and constant folding both take
// their answers from here.
#include <math.h>

#include "ir/interpreter.h"

// Python's rule: the remainder takes the divisor's sign.
static double real_mod(double a, double b) {
  double rest = fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

// Not floor(a / b), which is one too large when the quotient rounds up to a whole number.
static double real_floordiv(double a, double b) {
  if (b == 0) return a / b;
  double rest = fmod(a, b), whole = round((a - rest) / b);
  if (rest != 0 && (rest < 0) != (b < 0)) whole -= 1;
  return whole == 0 ? copysign(0, a / b) : whole;
}

// NaN wins, and 0 is above -0.
static double real_maximum(double a, double b) {
  return isnan(a) || a > b || (a == b && signbit(b)) ? a : b;
}

static double real_result(Op op, double a, const Scalar *args) {
  switch (op) {
  case OP_NEG: return -a;
  case OP_ABS: return fabs(a);
  case OP_SIGN: return (a > 0) - (a < 0);
  case OP_FLOOR: return floor(a);
  case OP_CEIL: return ceil(a);
  case OP_ROUND: return nearbyint(a);
  case OP_TRUNC: return trunc(a);
  case OP_SQRT: return sqrt(a);
  case OP_RSQRT: return 1 / sqrt(a);
  case OP_EXP:
  case OP_EXP_NONPOSITIVE: return exp(a);
  case OP_EXP2: return exp2(a);
  case OP_EXPM1: return expm1(a);
  case OP_LOG: return log(a);
  case OP_LOG2: return log2(a);
  case OP_LOG10: return log10(a);
  case OP_LOG1P: return log1p(a);
  case OP_SIN: return sin(a);
  case OP_COS: return cos(a);
  case OP_TAN: return tan(a);
  case OP_SINH: return sinh(a);
  case OP_COSH: return cosh(a);
  case OP_TANH: return tanh(a);
  case OP_ERF: return erf(a);
  case OP_ERFC: return erfc(a);
  case OP_SIGMOID: return a < 0 ? exp(a) / (1 + exp(a)) : 1 / (1 + exp(-a));
  case OP_NORMAL_CDF: return 0.5 * erfc(-a * M_SQRT1_2);
  case OP_ADD: return a + args[1].real;
  case OP_SUB: return a - args[1].real;
  case OP_MUL: return a * args[1].real;
  case OP_DIV:
  case OP_DIV_APPROX: return a / args[1].real;
  case OP_FLOORDIV: return real_floordiv(a, args[1].real);
  case OP_MOD: return real_mod(a, args[1].real);
  case OP_POW: return pow(a, args[1].real);
  case OP_FMOD: return fmod(a, args[1].real);
  case OP_ATAN2: return atan2(a, args[1].real);
  case OP_COPYSIGN: return copysign(a, args[1].real);
  case OP_MAXIMUM: return real_maximum(a, args[1].real);
  case OP_MINIMUM: return -real_maximum(-a, -args[1].real);
  case OP_FMA: return fma(a, args[1].real, args[2].real);
  default: UNREACHABLE();
  }
}

static bool real_test(Op op, double a, const Scalar *args) {
  switch (op) {
  case OP_ISNAN: return isnan(a);
  case OP_ISINF: return isinf(a);
  case OP_EQ: return a == args[1].real;
  case OP_NE: return a != args[1].real;
  case OP_LT: return a < args[1].real;
  case OP_LE: return a <= args[1].real;
  default: UNREACHABLE();
  }
}

// A negative power truncates to 0, unless the base is 1 or -1.
static uint64_t integer_pow(int64_t base, int64_t exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  uint64_t power = 1, square = (uint64_t)base;
  for (uint64_t rest = (uint64_t)exponent; rest; rest >>= 1, square *= square)
    if (rest & 1) power *= square;
  return power;
}

// The result is unsigned so that it wraps.
static uint64_t integer_result(Op op, int bits, int64_t a, int64_t b) {
  bool shifts_all_out = b < 0 || b >= bits;
  switch (op) {
  case OP_NEG: return -(uint64_t)a;
  case OP_ABS: return a < 0 ? -(uint64_t)a : (uint64_t)a;
  case OP_SIGN: return (a > 0) - (a < 0);
  case OP_NOT: return ~a;
  case OP_ADD: return (uint64_t)a + (uint64_t)b;
  case OP_SUB: return (uint64_t)a - (uint64_t)b;
  case OP_MUL: return (uint64_t)a * (uint64_t)b;
  case OP_FLOORDIV:
    if (b == 0 || b == -1) return (uint64_t)a * (uint64_t)b;
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
  case OP_MOD:
    if (b == 0 || b == -1) return 0;
    return a % b + (a % b != 0 && (a < 0) != (b < 0) ? b : 0);
  case OP_POW: return integer_pow(a, b);
  case OP_MAXIMUM: return a > b ? a : b;
  case OP_MINIMUM: return a < b ? a : b;
  case OP_AND: return a & b;
  case OP_OR: return a | b;
  case OP_XOR: return a ^ b;
  case OP_SHL: return shifts_all_out ? 0 : (uint64_t)a << b;
  case OP_SHR: return a >> (shifts_all_out ? 63 : b);
  case OP_EQ: return a == b;
  case OP_NE: return a != b;
  case OP_LT: return a < b;
  case OP_LE: return a <= b;
  default: UNREACHABLE();
  }
}

Scalar evaluate_op(Op op, DType dtype, const Scalar *args) {
  if (op == OP_COPY) return args[0];
  if (op == OP_SELECT) return args[0].integer ? args[1] : args[2];
  const OpInfo *info = op_info(op);
  if (dtype_is_float(dtype)) {
    if (info->gives == GIVES_BOOL) return (Scalar){.integer = real_test(op, args[0].real, args)};
    return (Scalar){.real = real_result(op, args[0].real, args)};
  }
  uint64_t bits = integer_result(op, 8 * dtype_bytes(dtype), args[0].integer,
                                 info->arity > 1 ? args[1].integer : 0);
  if (dtype == DTYPE_BOOL) return (Scalar){.integer = (int64_t)(bits & 1)};
  return (Scalar){.integer = dtype == DTYPE_I32 ? (int32_t)bits : (int64_t)bits};
}
