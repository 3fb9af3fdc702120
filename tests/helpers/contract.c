#include "tests/helpers/contract.h"

#include <float.h>
#include <math.h>
#include <string.h>

// References

// PyTorch's remainder and floor division, with each step rounded to the operands' type.
static double rounded(double x, DType dtype) { return dtype == DTYPE_F32 ? (float)x : x; }
static bool overshoots(double rest, double b) { return rest != 0 && (rest < 0) != (b < 0); }

static double floor_quotient(double a, double b, DType dtype) {
  if (b == 0) return a / b;
  double rest = fmod(a, b), times = rounded(rounded(a - rest, dtype) / b, dtype);
  if (overshoots(rest, b)) times = rounded(times - 1, dtype);
  if (times == 0) return copysign(0, a / b);
  return floor(times) + (times - floor(times) > 0.5);
}

static int64_t floor_divide(int64_t a, int64_t b) {
  return b ? (int64_t)((__int128)a / b - ((__int128)a % b && (a < 0) != (b < 0))) : 0;
}

static uint64_t power(uint64_t base, int64_t exponent) {
  if (exponent < 0) return base == 1 || base == UINT64_MAX ? power(base, exponent & 1) : 0;
  return exponent ? power(base * base, exponent / 2) * (exponent % 2 ? base : 1) : 1;
}

static float unpacked(int64_t word, int element, DType dtype) {
  return (float)tensor_get(&(Tensor){.dtype = dtype, .data = &word}, element).real;
}

static double narrowed(float x, DType dtype) {
  return scalar_cast((Scalar){.real = x}, DTYPE_F32, dtype).real;
}

float reference_random(int64_t seed, int call, int64_t element) {
  uint64_t block = (uint64_t)element / 4;
  uint32_t x[4] = {block, block >> 32, call, 0}, key[2] = {seed, (uint64_t)seed >> 32};
  for (int i = 0; i < 10; i++, key[0] += 0x9E3779B9, key[1] += 0xBB67AE85) {
    uint64_t p = (uint64_t)x[0] * 0xD2511F53, q = (uint64_t)x[2] * 0xCD9E8D57;
    uint32_t next[4] = {(q >> 32) ^ x[1] ^ key[0], q, (p >> 32) ^ x[3] ^ key[1], p};
    memcpy(x, next, sizeof x);
  }
  return ldexpf((float)(x[(uint64_t)element % 4] >> 8), -24);
}

#define REFERENCE(name, Type, from, to, value)                                                     \
  static Scalar want_##name(const Scalar *x, DType dtype) {                                        \
    Type a = x[0].from, b = x[1].from, c = x[2].from;                                              \
    (void)a, (void)b, (void)c, (void)dtype;                                                        \
    return (Scalar){.to = (value)};                                                                \
  }
#define REAL(name, value) REFERENCE(name, double, real, real, value)
#define TEST(name, value) REFERENCE(name, double, real, integer, value)
#define WHOLE(name, value) REFERENCE(name, int64_t, integer, integer, (int64_t)(value))
#define FROM_WHOLE(name, value) REFERENCE(name, int64_t, integer, real, value)
#define IN_RANGE(count) ((count) >= 0 && (count) < 8 * dtype_bytes(dtype))

REAL(abs, fabs(a))
REAL(sign, (a > 0) - (a < 0))
REAL(round, rint(a))
REAL(rsqrt, 1 / sqrt(a))
REAL(sigmoid, 1 / (1 + exp(-a)))
REAL(silu, a / (1 + exp(-a)))
REAL(gelu, a *(0.5 * erfc(a * -M_SQRT1_2)))
REAL(decay, exp(-fabs(a)))
REAL(pow, pow(a, b))
REAL(divide, a / b)
REAL(floordiv, floor_quotient(a, b, dtype))
REAL(mod, overshoots(fmod(a, b), b) ? fmod(a, b) + b : fmod(a, b))
REAL(maximum, isnan(a) || isnan(b) ? NAN : fmax(a, b))
REAL(minimum, isnan(a) || isnan(b) ? NAN : fmin(a, b))
REAL(fma, fma(a, b, c))
REAL(floor, floor(a))
REAL(ceil, ceil(a))
REAL(trunc, trunc(a))
REAL(sqrt, sqrt(a))
REAL(exp, exp(a))
REAL(exp2, exp2(a))
REAL(expm1, expm1(a))
REAL(log, log(a))
REAL(log2, log2(a))
REAL(log1p, log1p(a))
REAL(sin, sin(a))
REAL(cos, cos(a))
REAL(tanh, (double)tanhl(a))
REAL(erf, erf(a))
REAL(erfc, (double)erfcl(a))
REAL(log10, (double)log10l(a))
REAL(tan, tan(a))
REAL(sinh, (double)sinhl(a))
REAL(cosh, (double)coshl(a))
REAL(atan, atan(a))
REAL(atan2, atan2(a, b))
REAL(copysign, copysign(a, b))
REAL(fmod, fmod(a, b))
TEST(isnan, isnan(a) != 0)
TEST(isinf, isinf(a) != 0)
TEST(eq, a == b)
TEST(ne, a != b)
TEST(lt, a < b)
TEST(le, a <= b)
WHOLE(add_whole, (uint64_t)a + b)
WHOLE(sub_whole, (uint64_t)a - b)
WHOLE(mul_whole, ((uint64_t)a) * b)
WHOLE(neg_whole, -(uint64_t)a)
WHOLE(abs_whole, a < 0 ? -(uint64_t)a : (uint64_t)a)
WHOLE(sign_whole, (a > 0) - (a < 0))
WHOLE(floordiv_whole, floor_divide(a, b))
WHOLE(mod_whole, b ? a - (uint64_t)floor_divide(a, b) * b : 0)
WHOLE(pow_whole, power(a, b))
WHOLE(shl_whole, IN_RANGE(b) ? (uint64_t)a << b : 0)
WHOLE(shr_whole, IN_RANGE(b) ? a >> b : -(a < 0))
WHOLE(maximum_whole, a > b ? a : b)
WHOLE(minimum_whole, a < b ? a : b)
WHOLE(eq_whole, a == b)
WHOLE(ne_whole, a != b)
WHOLE(lt_whole, a < b)
WHOLE(le_whole, a <= b)
WHOLE(and_whole, (a && b))
WHOLE(or_whole, a || b)
WHOLE(xor_whole, a != b)
WHOLE(not_whole, !a)
FROM_WHOLE(low, unpacked(a, 0, dtype))
FROM_WHOLE(high, unpacked(a, 1, dtype))
FROM_WHOLE(add_low, narrowed(unpacked(a, 0, dtype) + unpacked(b, 0, dtype), dtype))
FROM_WHOLE(sub_high, narrowed(unpacked(a, 1, dtype) - unpacked(b, 1, dtype), dtype))
FROM_WHOLE(mul_low, narrowed(unpacked(a, 0, dtype) * unpacked(b, 0, dtype), dtype))
FROM_WHOLE(random, reference_random(a, 5, b))

static Scalar want_select(const Scalar *x, DType dtype) {
  (void)dtype;
  return x[0].integer ? x[1] : x[2];
}

// The table

#define ONLY(dtype) (1u << DTYPE_##dtype)
enum {
  BOOL = ONLY(BOOL),
  F32 = ONLY(F32),
  F64 = ONLY(F64),
  FLOATS = F32 | F64,
  INTEGERS = ONLY(I32) | ONLY(I64),
  HALVES = ONLY(F16) | ONLY(BF16),
  QUARTERS = ONLY(F8E4M3) | ONLY(F8E5M2),
  COMPUTED = BOOL | FLOATS | INTEGERS,
  CPU_ONLY = 1u << DTYPE_COUNT,
  CUDA_ONLY = CPU_ONLY << 1,
  PREDICATE = CPU_ONLY << 2,
  OF_WORDS = CPU_ONLY << 3, // The operands are i32s that hold narrow floats.
};

// A contract for each of several types, whose name replaces the T in the expression.
typedef struct {
  const char *expression;
  unsigned flags;
  int arity;
  Reference *reference;
  Measure measure;
  double limit, underflow;
} Family;

// The smallest true results of an exponential and of a sigmoid that may not become 0.
#define GRADUAL 1e-44
#define SIGMOID_OF_MINUS_88_7 3.006e-39

static const Family families[] = {
    {"abs_T(a)", FLOATS, 1, want_abs, EXACT, 0},
    {"sign_T(a)", FLOATS, 1, want_sign, EXACT, 0},
    {"floor_T(a)", FLOATS, 1, want_floor, EXACT, 0},
    {"ceil_T(a)", FLOATS, 1, want_ceil, EXACT, 0},
    {"round_T(a)", FLOATS, 1, want_round, EXACT, 0},
    {"trunc_T(a)", FLOATS, 1, want_trunc, EXACT, 0},
    {"sqrt_T(a)", FLOATS, 1, want_sqrt, EXACT, 0},
    {"rsqrt_T(a)", FLOATS, 1, want_rsqrt, ULPS, 4},
    {"exp_T(a)", FLOATS, 1, want_exp, ULPS, 4, GRADUAL},
    {"exp2_T(a)", FLOATS, 1, want_exp2, ULPS, 4, GRADUAL},
    {"expm1_T(a)", FLOATS, 1, want_expm1, ULPS, 4},
    {"log_T(a)", FLOATS, 1, want_log, ULPS, 4},
    {"log2_T(a)", FLOATS, 1, want_log2, ULPS, 4},
    {"log1p_T(a)", FLOATS, 1, want_log1p, ULPS, 4},
    {"sin_T(a)", FLOATS, 1, want_sin, ULPS, 4},
    {"cos_T(a)", FLOATS, 1, want_cos, ULPS, 4},
    {"tanh_T(a)", FLOATS, 1, want_tanh, ULPS, 4},
    {"erf_T(a)", FLOATS, 1, want_erf, ULPS, 4},
    {"erfc_T(a)", FLOATS, 1, want_erfc, ULPS, 4},
    {"log10_T(a)", FLOATS, 1, want_log10, ULPS, 4},
    {"tan_T(a)", FLOATS, 1, want_tan, ULPS, 4},
    {"sinh_T(a)", FLOATS, 1, want_sinh, ULPS, 4},
    {"cosh_T(a)", FLOATS, 1, want_cosh, ULPS, 4},
    // asin and acos need the rest of the 4 ulp.
    {"atan2_T(a, b)", FLOATS, 2, want_atan2, ULPS, 2},
    {"atan2_T(a, splat_T(1))", FLOATS | CPU_ONLY, 1, want_atan, ULPS, 2},
    {"sigmoid_T(a)", FLOATS, 1, want_sigmoid, ULPS, 4, SIGMOID_OF_MINUS_88_7},
    {"a * sigmoid_T(a)", F32, 1, want_silu, ULPS, 8},
    {"a * normal_cdf_T(a)", F32, 1, want_gelu, ULPS_GELU, 8},
    {"exp_nonpositive_T(-abs_T(a))", F32, 1, want_decay, SOFTMAX, 1, GRADUAL},
    {"a * sigmoid_T(a)", F64 | CUDA_ONLY, 1, want_silu, ULPS, 8},
    {"a * normal_cdf_T(a)", F64 | CUDA_ONLY, 1, want_gelu, ULPS_GELU, 8},
    {"exp_nonpositive_T(-abs_T(a))", F64 | CUDA_ONLY, 1, want_decay, SOFTMAX, 1, GRADUAL},
    // A CPU's 64-bit vectors have no operators.
    {"mul_T(a, sigmoid_T(a))", F64 | CPU_ONLY, 1, want_silu, ULPS, 8},
    {"mul_T(a, normal_cdf_T(a))", F64 | CPU_ONLY, 1, want_gelu, ULPS_GELU, 8},
    {"exp_nonpositive_T(neg_T(abs_T(a)))", F64 | CPU_ONLY, 1, want_decay, ULPS, 4, GRADUAL},
    {"exp_coarse(a)", F32, 1, want_exp, ULPS_F16, 0.5, GRADUAL},
    {"sigmoid_coarse(a)", F32, 1, want_sigmoid, ULPS_F16, 0.5, SIGMOID_OF_MINUS_88_7},
    {"tanh_coarse(a)", F32, 1, want_tanh, ULPS_F16, 0.5},
    {"erf_coarse(a)", F32, 1, want_erf, ULPS_F16, 0.5},
    {"log_coarse(a)", F32, 1, want_log, ULPS_F16, 0.5},
    {"exp_nonpositive_coarse(-abs_T(a))", F32, 1, want_decay, ULPS_F16, 0.5, GRADUAL},
    {"a * sigmoid_coarse(a)", F32, 1, want_silu, ULPS_F16, 0.5},
    {"a * normal_cdf_coarse(a)", F32, 1, want_gelu, ULPS_GELU16, 0.5},
    {"sqrt_fast(a)", F32 | CUDA_ONLY, 1, want_sqrt, ULPS, 4},
    {"pow_T(a, b)", FLOATS, 2, want_pow, ULPS, 4, GRADUAL},
    {"quotient_T(a, b)", FLOATS, 2, want_divide, ULPS, 2.5},
    {"divide_by_T(a, b, reciprocal_for_T(b))", F32, 2, want_divide, EXACT, 0},
    {"floordiv_T(a, b)", FLOATS, 2, want_floordiv, EXACT, 0},
    {"mod_T(a, b)", FLOATS, 2, want_mod, EXACT, 0},
    {"fmod_T(a, b)", FLOATS, 2, want_fmod, EXACT, 0},
    {"copysign_T(a, b)", FLOATS, 2, want_copysign, EXACT, 0},
    {"T_of_bits(bits_of_T(a))", FLOATS | HALVES, 1, NULL, EXACT, 0},
    {"T_of_bits(bits_of_T(round_T(a)))", QUARTERS, 1, NULL, EXACT, 0},
    // Either zero may win a tie.
    {"maximum_T(a, b)", FLOATS, 2, want_maximum, ULPS, 0},
    {"minimum_T(a, b)", FLOATS, 2, want_minimum, ULPS, 0},
    {"fma_T(a, b, c)", FLOATS, 3, want_fma, ULPS, 0.500001},
    {"isnan_T(a)", FLOATS | PREDICATE, 1, want_isnan, EXACT, 0},
    {"isinf_T(a)", FLOATS | PREDICATE, 1, want_isinf, EXACT, 0},
    {"eq_T(a, b)", FLOATS | PREDICATE | CPU_ONLY, 2, want_eq, EXACT, 0},
    {"eq_T(a, b)", INTEGERS | PREDICATE | CPU_ONLY, 2, want_eq_whole, EXACT, 0},
    {"ne_T(a, b)", FLOATS | PREDICATE | CPU_ONLY, 2, want_ne, EXACT, 0},
    {"ne_T(a, b)", INTEGERS | PREDICATE | CPU_ONLY, 2, want_ne_whole, EXACT, 0},
    {"lt_T(a, b)", FLOATS | PREDICATE | CPU_ONLY, 2, want_lt, EXACT, 0},
    {"lt_T(a, b)", INTEGERS | PREDICATE | CPU_ONLY, 2, want_lt_whole, EXACT, 0},
    {"le_T(a, b)", FLOATS | PREDICATE | CPU_ONLY, 2, want_le, EXACT, 0},
    {"le_T(a, b)", INTEGERS | PREDICATE | CPU_ONLY, 2, want_le_whole, EXACT, 0},
    {"neg_T(a)", INTEGERS, 1, want_neg_whole, EXACT, 0},
    {"abs_T(a)", INTEGERS, 1, want_abs_whole, EXACT, 0},
    {"sign_T(a)", INTEGERS, 1, want_sign_whole, EXACT, 0},
    {"add_T(a, b)", INTEGERS, 2, want_add_whole, EXACT, 0},
    {"sub_T(a, b)", INTEGERS, 2, want_sub_whole, EXACT, 0},
    {"mul_T(a, b)", INTEGERS, 2, want_mul_whole, EXACT, 0},
    {"floordiv_T(a, b)", INTEGERS, 2, want_floordiv_whole, EXACT, 0},
    // Each lane has its own divisor here, of which `by_lane` makes a scalar.
    {"by_lane(T, floordiv_by_T, a, b)", INTEGERS | CPU_ONLY, 2, want_floordiv_whole, EXACT, 0},
    {"by_lane(T, mod_by_T, a, b)", INTEGERS | CPU_ONLY, 2, want_mod_whole, EXACT, 0},
    {"mod_T(a, b)", INTEGERS, 2, want_mod_whole, EXACT, 0},
    {"pow_T(a, b)", INTEGERS, 2, want_pow_whole, EXACT, 0, GRADUAL},
    {"shl_T(a, b)", INTEGERS, 2, want_shl_whole, EXACT, 0},
    {"shr_T(a, b)", INTEGERS, 2, want_shr_whole, EXACT, 0},
    {"maximum_T(a, b)", INTEGERS, 2, want_maximum_whole, EXACT, 0},
    {"minimum_T(a, b)", INTEGERS, 2, want_minimum_whole, EXACT, 0},
    {"and_T(a, b)", BOOL | CPU_ONLY, 2, want_and_whole, EXACT, 0},
    {"or_T(a, b)", BOOL | CPU_ONLY, 2, want_or_whole, EXACT, 0},
    {"xor_T(a, b)", BOOL | CPU_ONLY, 2, want_xor_whole, EXACT, 0},
    {"not_T(a)", BOOL | CPU_ONLY, 1, want_not_whole, EXACT, 0},
    {"select_T(a, b, c)", COMPUTED | CPU_ONLY, 3, want_select, EXACT, 0},
    {"div_fast(a, b)", F32 | CUDA_ONLY, 2, want_divide, ULPS, 2.5},
    {"f32_from_T(a)", HALVES | QUARTERS | OF_WORDS | CUDA_ONLY, 1, want_low, EXACT, 0},
    {"high_T(a)", HALVES | OF_WORDS | CUDA_ONLY, 1, want_high, EXACT, 0},
    {"f32_from_T(T_from_f32(a))", HALVES | QUARTERS | CUDA_ONLY, 1, NULL, EXACT, 0},
    {"f32_from_T(pack_T(a, b))", HALVES | QUARTERS | CUDA_ONLY, 2, NULL, EXACT, 0},
    {"high_T(pack_T(b, a))", HALVES | CUDA_ONLY, 2, NULL, EXACT, 0},
    {"f32_from_T(pack_T(b, a) >> 8)", QUARTERS | CUDA_ONLY, 2, NULL, EXACT, 0},
    {"low_T(add_Tx2(a, b))", HALVES | OF_WORDS | CUDA_ONLY, 2, want_add_low, EXACT, 0},
    {"high_T(sub_Tx2(a, b))", HALVES | OF_WORDS | CUDA_ONLY, 2, want_sub_high, EXACT, 0},
    {"low_T(mul_Tx2(a, b))", HALVES | OF_WORDS | CUDA_ONLY, 2, want_mul_low, EXACT, 0},
};

static const char *with_type(Arena *arena, const char *expression, DType dtype) {
  Text text = {.arena = arena};
  for (const char *at = expression; *at; at++)
    *at == 'T' ? text_put(&text, dtype_name(dtype)) : text_append(&text, at, 1);
  return text_string(&text);
}

static void add_family(Arena *arena, Contracts *contracts, const Family *family) {
  for (DType dtype = 0; dtype < DTYPE_COUNT; dtype++) {
    if (!(family->flags >> dtype & 1)) continue;
    DType operand = family->flags & OF_WORDS ? DTYPE_I32 : dtype_computed(dtype);
    Contract contract = {
        .expression = with_type(arena, family->expression, dtype),
        .result = family->flags & PREDICATE ? DTYPE_BOOL : dtype_computed(dtype),
        .operands = {family->reference == want_select ? DTYPE_BOOL : operand, operand, operand},
        .arity = family->arity,
        .reference = family->reference,
        .subject = dtype,
        .measure = family->measure,
        .limit = family->limit,
        .underflow = family->underflow};
    ARRAY_PUSH(arena, *contracts, contract);
  }
}

// How the generator casts a computed type to any other, or NULL if that takes no helper of its own.
static const char *cast_expression(Arena *arena, DType from, DType to) {
  const char *source = dtype_name(from), *target = dtype_name(to);
  if (from == to) return NULL;
  if (!dtype_is_narrow(to) || (dtype_is_integer(to) && dtype_is_float(from)))
    return arena_format(arena, "%s_from_%s(a)", target, source);
  if (dtype_is_integer(to))
    return from == DTYPE_I32 ? arena_format(arena, "wrap_%s(a)", target) : NULL;
  if (from == DTYPE_F64) return arena_format(arena, "round_%s(f32_from_f64(a))", target);
  return from == DTYPE_F32 ? arena_format(arena, "round_%s(a)", target) : NULL;
}

static void add_casts(Arena *arena, Contracts *contracts, DType from) {
  for (DType to = 0; to < DTYPE_COUNT; to++) {
    Contract cast = {
        cast_expression(arena, from, to), dtype_computed(to), {from}, 1, .subject = to};
    if (cast.expression) ARRAY_PUSH(arena, *contracts, cast);
  }
}

Contracts contracts_of(Arena *arena, HelperDialect dialect) {
  Contracts contracts = {0};
  for (int i = 0; i < COUNT_OF(families); i++)
    if (!(families[i].flags & (dialect == HELPERS_CPU ? CUDA_ONLY : CPU_ONLY)))
      add_family(arena, &contracts, &families[i]);
  for (DType from = 0; from < DTYPE_COUNT; from++)
    if (!dtype_is_narrow(from)) add_casts(arena, &contracts, from);
  ARRAY_PUSH(
      arena, contracts,
      {"random_f32(a, 5, b)", DTYPE_F32, {DTYPE_I64, DTYPE_I64}, 2, .reference = want_random});
  return contracts;
}

// Errors

static double ulp(double x, DType dtype) {
  uint64_t bits;
  memcpy(&bits, &x, sizeof bits);
  bits &= 0x7ffULL << 52;
  memcpy(&x, &bits, sizeof x);
  if (dtype == DTYPE_F64) return x < DBL_MIN ? DBL_TRUE_MIN : x * DBL_EPSILON;
  return x < FLT_MIN ? FLT_TRUE_MIN : x * FLT_EPSILON;
}

static double unit_of_error(const Contract *contract, double x, double want) {
  double own = ulp(want, contract->result), of_x = x < 0 ? ulp(x, contract->result) : 0;
  switch (contract->measure) {
  case ULPS_GELU: return fmax(own, of_x / 2);
  case ULPS_F16: return own * 0x1p13;
  case ULPS_GELU16: return fmax(own * 0x1p13, of_x * 8);
  case SOFTMAX: return want * (2e-6 + 7.5e-8 * fabs(x));
  default: return own;
  }
}

static double real_error(const Contract *contract, double x, double want, double got) {
  if (isnan(want) || isnan(got)) return isnan(want) && isnan(got) ? 0 : INFINITY;
  if (contract->measure == EXACT) want = rounded(want, contract->result);
  bool sign_matters = contract->measure == EXACT || (contract->limit > 0 && x == 0);
  if (got == want) return sign_matters && !signbit(got) != !signbit(want) ? INFINITY : 0;
  if (contract->measure == EXACT) return INFINITY;
  if (got == 0 && contract->underflow && fabs(want) >= contract->underflow) return INFINITY;
  if (contract->result == DTYPE_F32) {
    if (fabs(got - want) < 1e-35 && contract->limit > 0) return 0;
    // Infinity counts as the number after the largest.
    if (fabs(want) >= 0x1p128 && got == (float)want) return 0;
    if (isinf(got)) got = copysign(0x1p128, got);
  } else if (fabs(got - want) < 1e-305 && contract->limit > 0) {
    return 0;
  }
  double error = fabs(got - want) / unit_of_error(contract, x, want);
  return isnan(error) ? INFINITY : error;
}

double contract_error(const Contract *contract, const Scalar *operands, Scalar got) {
  Scalar want = contract->reference
                    ? contract->reference(operands, contract->subject)
                    : scalar_cast(operands[0], contract->operands[0], contract->subject);
  if (dtype_is_float(contract->result))
    return real_error(contract, operands[0].real, want.real, got.real);
  if (contract->result == DTYPE_I32) want.integer = (int32_t)want.integer;
  return want.integer == got.integer ? 0 : INFINITY;
}
