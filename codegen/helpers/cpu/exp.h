// The exponential and the functions built on it. Each writes x as n * ln(2) + r, takes 2^n from the
// bits of n, and takes exp(r) from a minimax polynomial. Results underflow gradually. Far below
// that, 2^n is exactly 0, which keeps a masked element off the processor's slow path for
// subnormals.

typedef struct {
  vf32 n, power;
} Binade;

// n = round(x * factor), and 2^(n + shift), which is 0 at 2^-127 and infinite at 2^128. Adding
// 1.5 * 2^23 rounds to an integer and leaves it in the lowest bits, ready to become an exponent.
INLINE Binade binade_of(vf32 x, float factor, int shift) {
  float rounder = 0x1.8p23f + (float)(127 + shift);
  vf32 sum = horner(x, splat_f32(factor), rounder);
  return (Binade){sum - rounder, (vf32)((vu32)sum << 23)};
}

// 2 * value * 2^(n - 1), of a binade with a shift of -1 and n down to -158. Without AVX-512's
// instruction, a negative n borrows 2^32.
INLINE vf32 times_power(vf32 value, Binade binade) {
#if LANES == 16
  return __builtin_ia32_scalefps512_mask(value, binade.n, splat_f32(0),
                                         ne_f32(binade.n, splat_f32(-158)), 4);
#else
  vu32 borrowed = ((vu32)binade.n & 0x80000000) >> 3;
  return value * (vf32)(0x40000000 - borrowed) * (vf32)((vu32)binade.power + borrowed);
#endif
}

#define LOG2_E 1.442695f
#define LN_2 0.6931472f

// x - n * ln(2), with ln(2) to twice the precision of an f32.
INLINE vf32 minus_ln2_times(vf32 x, vf32 n) {
  return fma_f32(n, splat_f32(1.9046542e-9f), fma_f32(n, splat_f32(-LN_2), x));
}

// scale * exp(r) for |r| <= ln(2) / 2, within 9.2e-8.
INLINE vf32 exp_near_zero(vf32 r, float scale) {
  vf32 p = horner(splat_f32(scale * 0.008289737f), r, scale * 0.041897867f);
  p = horner(horner(p, r, scale * 0.16667648f), r, scale * 0.4999915f);
  return horner(horner(p, r, scale * 0.9999997f), r, scale);
}

// The same within 1.1e-4.
INLINE vf32 exp_near_zero_coarse(vf32 r, float scale) {
  vf32 p = horner(splat_f32(scale * 0.16517854f), r, scale * 0.50413275f);
  return horner(horner(p, r, scale * 1.0001961f), r, scale);
}

INLINE vf32 exp_f32(vf32 x) {
  x = between(x, -109.5f, 89);
  Binade binade = binade_of(x, LOG2_E, -1);
  return times_power(exp_near_zero(minus_ln2_times(x, binade.n), 1), binade);
}

INLINE vf32 exp_coarse(vf32 x) {
  x = between(x, -109.5f, 89);
  Binade binade = binade_of(x, LOG2_E, -1);
  return times_power(exp_near_zero_coarse(fma_f32(binade.n, splat_f32(-LN_2), x), 1), binade);
}

// With no large results, 2^n can always borrow from the polynomial, which costs nothing.
INLINE vf32 exp_nonpositive_f32(vf32 x) {
  x = at_least(x, splat_f32(-104.6f));
  Binade binade = binade_of(x, LOG2_E, 24);
  return exp_near_zero(fma_f32(binade.n, splat_f32(-LN_2), x), 0x1p-24f) * binade.power;
}

INLINE vf32 exp_nonpositive_coarse(vf32 x) {
  x = at_least(x, splat_f32(-104.6f));
  Binade binade = binade_of(x, LOG2_E, 24);
  return exp_near_zero_coarse(fma_f32(binade.n, splat_f32(-LN_2), x), 0x1p-24f) * binade.power;
}

// 2^f for |f| <= 1/2, within 9.4e-8.
INLINE vf32 exp2_near_zero(vf32 f) {
  vf32 p = horner(horner(splat_f32(0.00132695215f), f, 0.0096712915f), f, 0.05550711f);
  return horner(horner(horner(p, f, 0.24022247f), f, 0.693147f), f, 1);
}

INLINE vf32 exp2_f32(vf32 x) {
  x = between(x, -158, 129);
  Binade binade = binade_of(x, 1, -1);
  return times_power(exp2_near_zero(x - binade.n), binade);
}

// exp(r) - 1 for |r| <= ln(2) / 2, within 1.4e-8.
INLINE vf32 expm1_near_zero(vf32 r) {
  vf32 p = horner(horner(splat_f32(0.0013870316f), r, 0.008366257f), r, 0.04166744f);
  return fma_f32(horner(horner(p, r, 0.16666546f), r, 0.49999997f), r * r, r);
}

// Half of the result is computed, because 2^128 is not an f32.
INLINE vf32 expm1_f32(vf32 x) {
  vf32 bounded = between(x, -20, 89);
  Binade binade = binade_of(bounded, LOG2_E, -1);
  vf32 r = minus_ln2_times(bounded, binade.n);
  vf32 half = fma_f32(expm1_near_zero(r), binade.power, binade.power - 0.5f);
  return select_f32(lt_f32(abs_f32(x), splat_f32(0x1p-25f)), x, half + half);
}

// 1 - exp(-x) for x in [0, 80]. It levels off, so ln(2) needs no more than an f32.
INLINE vf32 one_minus_decay(vf32 x) {
  Binade binade = binade_of(x, -LOG2_E, 0);
  vf32 r = fma_f32(binade.n, splat_f32(-LN_2), -x);
  return fma_f32(-expm1_near_zero(r), binade.power, 1.0f - binade.power);
}

// 1 / (1 + exp(-x)) = 2^n / (2^n + exp(-r)), with every term scaled so that 2^n is normal.
INLINE vf32 sigmoid_f32(vf32 x) {
  x = between(x, -104.6f, 20);
  Binade binade = binade_of(x, LOG2_E, 24);
  vf32 r = fma_f32(binade.n, splat_f32(-1.9046542e-9f), fma_f32(binade.n, splat_f32(LN_2), -x));
  return binade.power / (binade.power + exp_near_zero(r, 0x1p24f));
}

INLINE vf32 sigmoid_coarse(vf32 x) {
  x = between(x, -104.6f, 20);
  Binade binade = binade_of(x, LOG2_E, 24);
  vf32 r = fma_f32(binade.n, splat_f32(LN_2), -x);
  return binade.power / (binade.power + exp_near_zero_coarse(r, 0x1p24f));
}

// (exp(|x|) - less) / 4, which is finite for as long as a hyperbolic function is.
INLINE vf32 quarter_exp(vf32 x, float less) {
  vf32 a = at_most(abs_f32(x), splat_f32(89.5f));
  Binade binade = binade_of(a, LOG2_E, -2);
  return fma_f32(expm1_near_zero(minus_ln2_times(a, binade.n)), binade.power,
                 binade.power - less / 4);
}

// 2 * sinh(x) = e + e / (e + 1), where e = exp(x) - 1 loses nothing near zero.
INLINE vf32 sinh_f32(vf32 x) {
  vf32 quarter = quarter_exp(x, 1);
  vf32 sinh = fma_f32(quarter / (quarter + 0.25f), splat_f32(0.5f), quarter * 2.0f);
  return select_f32(lt_f32(abs_f32(x), splat_f32(0x1p-12f)), x, signed_like(sinh, x));
}

INLINE vf32 cosh_f32(vf32 x) {
  vf32 quarter = quarter_exp(x, 0);
  return fma_f32(quarter, splat_f32(2), 0.125f / at_most(quarter, splat_f32(0x1p60f)));
}

// tanh(x) = e / (e + 2), where e = exp(2x) - 1 loses nothing near zero.
INLINE vf32 tanh_f32(vf32 x) {
  vf32 twice = at_most(abs_f32(x), splat_f32(10)) * 2.0f;
  Binade binade = binade_of(twice, LOG2_E, 0);
  vf32 r = fma_f32(binade.n, splat_f32(-LN_2), twice);
  vf32 e = fma_f32(expm1_near_zero(r), binade.power, binade.power - 1.0f);
  return signed_like(e / (e + 2.0f), x);
}

INLINE vf32 tanh_coarse(vf32 x) {
  x = between(x, -5, 5);
  vf32 s = x * x;
  vf32 above = horner(horner(splat_f32(0.000670566f), s, 0.102417715f), s, 0.999948f);
  return x * above / horner(horner(splat_f32(0.012819894f), s, 0.43543252f), s, 1);
}

// erf(x) = 1 - exp(-g(x)), where g is smooth enough for one polynomial over the whole range.
INLINE vf32 erf_f32(vf32 x) {
  vf32 a = at_most(abs_f32(x), splat_f32(4));
  vf32 p = horner(horner(splat_f32(3.944401e-5f), a, -0.00037307324f), a, 0.0012329251f);
  p = horner(horner(horner(p, a, 0.0002269968f), a, -0.019333532f), a, 0.10281739f);
  p = horner(horner(p, a, 0.63661623f), a, 0.12837921f);
  return signed_like(one_minus_decay(fma_f32(p, a, a)), x);
}

INLINE vf32 erf_coarse(vf32 x) {
  x = between(x, -2.8f, 2.8f);
  vf32 s = x * x;
  vf32 above = horner(horner(splat_f32(0.029582461f), s, 0.17079425f), s, 1.1283432f);
  vf32 below = horner(horner(splat_f32(0.0035976553f), s, 0.08901935f), s, 0.48416662f);
  return x * above / horner(below, s, 1);
}

// erfc(a) = exp(-a^2) * (1 + g) / (1 + 2a), where g is small, and a polynomial in a / (a + 2). The
// leading 1s are kept apart and the quotient is corrected, so that little is rounded at full size.
INLINE vf32 erfc_f32(vf32 x) {
  vf32 a = at_most(abs_f32(x), splat_f32(10.1f)), t = a / (a + 2.0f), s = t - 0.5f;
  vf32 p = horner(horner(splat_f32(-0.20730986f), s, -0.21346493f), s, 0.2744156f);
  p = horner(horner(horner(p, s, 0.4155005f), s, -0.46552324f), s, -0.6345024f);
  vf32 g = horner(horner(horner(p, s, 1.629685f), s, -1.4789692f), s, 0.5539568f) * t;
  Binade binade = binade_of(a * a, -LOG2_E, 24);
  vf32 r = fma_f32(-a, a, binade.n * -0.69314575f);
  vf32 e = expm1_near_zero(fma_f32(binade.n, splat_f32(-1.4286068e-6f), r));
  vf32 excess = fma_f32(e, g, e) + g, inverse = 1.0f / horner(a, splat_f32(2), 1);
  vf32 q = fma_f32(excess, inverse, inverse), rest = horner(q, a * -2.0f, 1) - q + excess;
  vf32 tail = fma_f32(rest, inverse, q) * 0x1p-24f * binade.power;
  return select_f32(lt_f32(x, splat_f32(0)), 2.0f - tail, tail);
}

// A rational function, whose error is absolute, under 2e-7, which is what gelu's bound asks for.
// Beyond 5.35 it carries on as a straight line, which is cut off at exactly 0 and 1.
INLINE vf32 normal_cdf_f32(vf32 x) {
  vf32 s = at_most(x * x, splat_f32(5.35f * 5.35f));
  vf32 above = horner(horner(splat_f32(6.49577e-6f), s, 0.00035637137f), s, 0.0057967324f);
  vf32 below = horner(horner(splat_f32(5.4523724e-7f), s, 0.00012782954f), s, 0.0029495284f);
  above = horner(horner(above, s, 0.053400204f), s, 0.39894179f);
  below = horner(horner(horner(below, s, 0.039630473f), s, 0.3005131f), s, 1);
  return between(horner(x, above / below, 0.5f), 0, 1);
}

// The tail is p(|x|)^-16, within 1e-4 of itself or 1e-7. Far out, the power overflows and gives 0.
INLINE vf32 normal_cdf_coarse(vf32 x) {
  vf32 a = abs_f32(x);
  vf32 p = horner(horner(splat_f32(0.00011485201f), a, -0.0002272564f), a, 0.0039300234f);
  p = horner(horner(horner(p, a, 0.02164682f), a, 0.052207083f), a, 1.0442673f);
  p *= p, p *= p, p *= p, p *= p;
  vf32 tail = 1.0f / p;
  return select_f32(lt_f32(x, splat_f32(0)), tail, 1.0f - tail);
}
