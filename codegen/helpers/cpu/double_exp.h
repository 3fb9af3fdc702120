// The exponential in f64, and the functions built on it. They work as those of exp.h do.

typedef struct {
  half_f64 n, power;
} HalfBinade;

// n = round(x * factor), and 2^(n + shift), which is 0 at 2^-1023.
INLINE HalfBinade half_binade_of(half_f64 x, double factor, int shift) {
  double rounder = 0x1.8p52 + (1023 + shift);
  half_f64 sum = scale_add(x, factor, splat_half(rounder));
  return (HalfBinade){sum - rounder, (half_f64)((half_u64)sum << 52)};
}

// 2 * value * 2^(n - 1), of a binade with a shift of -1 and n down to -1086. A negative n borrows
// 2^64. The lowest n gives 0 without passing through the slow path for subnormals.
INLINE half_f64 times_half_power(half_f64 value, HalfBinade binade) {
#if LANES == 16
  unsigned char live = __builtin_ia32_cmppd512_mask(binade.n, splat_half(-1086), 4, 0xff, 4);
  return __builtin_ia32_scalefpd512_mask(value, binade.n, splat_half(0), live, 4);
#else
  half_u64 borrowed = ((half_u64)binade.n >> 63) << 58;
  return value * (half_f64)(0x4000000000000000 - borrowed) *
         (half_f64)((half_u64)binade.power + borrowed);
#endif
}

#define LOG2_E_F64 1.4426950408889634

// ln(2), in two parts. The first is short enough for its product with an exponent to be exact.
#define LN_2_HIGH 0x1.62e42fefa0000p-1
#define LN_2_LOW 0x1.cf79abc9e3b3ap-40

INLINE half_f64 minus_ln2_times_half(half_f64 x, half_f64 n) {
  return scale_add(n, -LN_2_LOW, scale_add(n, -LN_2_HIGH, x));
}

// scale * (exp(r) - 1 - r) / r^2 for |r| <= ln(2) / 2. It gives exp(r) - 1 within 2e-17 of itself.
INLINE half_f64 exp_curve_half(half_f64 r, double scale) {
  const double terms[10] = {scale * 2.5061067772864463e-08, scale * 2.762636527498887e-07,
                            scale * 2.755738528313361e-06,  scale * 2.480150437514743e-05,
                            scale * 0.00019841269742939516, scale * 0.001388888893241409,
                            scale * 0.008333333333379035,   scale * 0.041666666666573586,
                            scale * 0.16666666666666605,    scale * 0.5000000000000006};
  return polynomial_half(r, terms, 10);
}

INLINE half_f64 expm1_near_zero_half(half_f64 r) {
  return multiply_add(exp_curve_half(r, 1), r * r, r);
}

// scale * exp(r)
INLINE half_f64 exp_near_zero_half(half_f64 r, double scale) {
  half_f64 one = splat_half(scale);
  return multiply_add(multiply_add(exp_curve_half(r, scale), r, one), r, one);
}

// The limits within which times_half_power serves.
#define LOWEST_EXPONENT_F64 (-752.75)
#define HIGHEST_EXPONENT_F64 710.4

INLINE half_f64 exp_half(half_f64 x) {
  x = clamp_half(x, LOWEST_EXPONENT_F64, HIGHEST_EXPONENT_F64);
  HalfBinade binade = half_binade_of(x, LOG2_E_F64, -1);
  return times_half_power(exp_near_zero_half(minus_ln2_times_half(x, binade.n), 1), binade);
}

INLINE half_f64 exp_nonpositive_half(half_f64 x) {
  x = at_least_half(x, splat_half(-746.5));
  HalfBinade binade = half_binade_of(x, LOG2_E_F64, 54);
  return exp_near_zero_half(minus_ln2_times_half(x, binade.n), 0x1p-54) * binade.power;
}

INLINE half_f64 exp2_half(half_f64 x) {
  x = clamp_half(x, -1086, 1025);
  HalfBinade binade = half_binade_of(x, 1, -1);
  return times_half_power(exp_near_zero_half((x - binade.n) * 0.6931471805599453, 1), binade);
}

// 2^n * (exp(r) - 1) + (2^n - 1), worked out at half its size so that 2^1024 is not needed.
INLINE half_f64 expm1_half(half_f64 x) {
  half_f64 clamped = clamp_half(x, -40, 710);
  HalfBinade binade = half_binade_of(clamped, LOG2_E_F64, -1);
  half_f64 small = expm1_near_zero_half(minus_ln2_times_half(clamped, binade.n));
  half_f64 half = multiply_add(small, binade.power, binade.power - 0.5);
  return select_half(abs_half(x) < 0x1p-54, x, half + half);
}

// exp(x) - 1, for |x| <= 700.
INLINE half_f64 modest_expm1_half(half_f64 x) {
  HalfBinade binade = half_binade_of(x, LOG2_E_F64, 0);
  half_f64 small = expm1_near_zero_half(minus_ln2_times_half(x, binade.n));
  return multiply_add(small, binade.power, binade.power - 1);
}

INLINE half_f64 tanh_half(half_f64 x) {
  half_f64 grown = modest_expm1_half(2 * at_most_half(abs_half(x), splat_half(20)));
  return copysign_half(grown / (grown + 2), x);
}

// (exp(|x|) - less) / 4, which is finite for as long as a hyperbolic function is.
INLINE half_f64 quarter_exp_half(half_f64 x, double less) {
  half_f64 a = at_most_half(abs_half(x), splat_half(710.6));
  HalfBinade binade = half_binade_of(a, LOG2_E_F64, -2);
  return multiply_add(expm1_near_zero_half(minus_ln2_times_half(a, binade.n)), binade.power,
                      binade.power - less / 4);
}

INLINE half_f64 sinh_half(half_f64 x) {
  half_f64 quarter = quarter_exp_half(x, 1), sinh = quarter / (quarter + 0.25) * 0.5 + quarter * 2;
  return select_half(abs_half(x) < 0x1p-27, x, copysign_half(sinh, x));
}

INLINE half_f64 cosh_half(half_f64 x) {
  half_f64 quarter = quarter_exp_half(x, 0);
  return quarter * 2 + 0.125 / quarter;
}

INLINE half_f64 sigmoid_half(half_f64 x) { return 1 / (1 + exp_half(-x)); }

// erf(a) = 1 - exp(-a - a * p(a)), within 7.1e-17 of itself.
INLINE half_f64 erf_half(half_f64 x) {
  static const double terms[23] = {
      1.1808411487008125e-14,  -4.758368483926026e-13,  8.727839144497968e-12,
      -9.556285099972326e-11,  6.817525390500091e-10,   -3.157042784970643e-09,
      7.80013833074997e-09,    8.309374940857566e-09,   -1.7392295314346518e-07,
      8.533408656620929e-07,   -2.429145362736102e-06,  3.5637845864306496e-06,
      2.7968436047895226e-06,  -2.9324370375822896e-05, 6.42905541221619e-05,
      2.5954938734388717e-05,  -0.0005901467151709933,  0.0016962105043797715,
      -0.00020919522573995317, -0.01912844696358247,    0.10277260330009338,
      0.6366197723676106,      0.1283791670955125};
  half_f64 a = at_most_half(abs_half(x), splat_half(6));
  return copysign_half(modest_expm1_half(-multiply_add(polynomial_half(a, terms, 23), a, a)), x);
}

INLINE half_f64 erfc_half(half_f64 x) {
  static const double terms[23] = {
      -0.011691412451019996, -0.024960605035674762, 0.00124627184075838,  0.045496549544608224,
      0.02473448751167544,   -0.05117193711375781,  -0.05408588334791527, 0.0508750930214675,
      0.08821391246791684,   -0.056157703688350984, -0.13657614138434146, 0.08856706586011515,
      0.21191965028113569,   -0.21364379031758893,  -0.29245222840186974, 0.6297308573369238,
      0.008896724126389272,  -1.5257613170709112,   2.9487375335329324,   -3.382747381409364,
      2.728534960326867,     -1.5545166575772438,   0.5060161165394593};
  half_f64 a = at_most_half(abs_half(x), splat_half(27.3)), t = a / (a + 3);
  half_f64 g = polynomial_half(t - 0.5, terms, 23) * t;
  HalfBinade binade = half_binade_of(a * a, -LOG2_E_F64, 64);
  half_f64 r = scale_add(binade.n, -LN_2_LOW, fma_half(-a, a, binade.n * -LN_2_HIGH));
  half_f64 e = expm1_near_zero_half(r), excess = multiply_add(e, g, e) + g;
  half_f64 inverse = 1 / (a + a + 1), q = multiply_add(excess, inverse, inverse);
  half_f64 rest = fma_half(q, -(a + a), splat_half(1)) - q + excess;
  half_f64 tail = multiply_add(rest, inverse, q) * 0x1p-64 * binade.power;
  return select_half(x < 0, 2 - tail, tail);
}

INLINE half_f64 normal_cdf_half(half_f64 x) { return 0.5 * erfc_half(x * -0.7071067811865476); }

INLINE vf64 exp_f64(vf64 x) { return BY_HALVES(vf64, exp_half, x); }
INLINE vf64 exp_nonpositive_f64(vf64 x) { return BY_HALVES(vf64, exp_nonpositive_half, x); }
INLINE vf64 exp2_f64(vf64 x) { return BY_HALVES(vf64, exp2_half, x); }
INLINE vf64 expm1_f64(vf64 x) { return BY_HALVES(vf64, expm1_half, x); }
INLINE vf64 sinh_f64(vf64 x) { return BY_HALVES(vf64, sinh_half, x); }
INLINE vf64 cosh_f64(vf64 x) { return BY_HALVES(vf64, cosh_half, x); }
INLINE vf64 tanh_f64(vf64 x) { return BY_HALVES(vf64, tanh_half, x); }
INLINE vf64 sigmoid_f64(vf64 x) { return BY_HALVES(vf64, sigmoid_half, x); }
INLINE vf64 erf_f64(vf64 x) { return BY_HALVES(vf64, erf_half, x); }
INLINE vf64 erfc_f64(vf64 x) { return BY_HALVES(vf64, erfc_half, x); }
INLINE vf64 normal_cdf_f64(vf64 x) { return BY_HALVES(vf64, normal_cdf_half, x); }
