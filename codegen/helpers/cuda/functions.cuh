// The f32 transcendental functions. Their accuracy rests only on the bounds that the PTX manual
// gives for the special-function unit. The polynomials are minimax fits.

// CUDA's library is within 4 ulp for these.
DEVICE float log_f32(float x) { return logf(x); }
DEVICE float log2_f32(float x) { return log2f(x); }
DEVICE float log10_f32(float x) { return log10f(x); }
DEVICE float log1p_f32(float x) { return log1pf(x); }
DEVICE float sin_f32(float x) { return sinf(x); }
DEVICE float cos_f32(float x) { return cosf(x); }
DEVICE float tan_f32(float x) { return tanf(x); }
DEVICE float erf_f32(float x) { return erff(x); }
DEVICE float pow_f32(float a, float b) { return powf(a, b); }

constexpr float LOG2_E = 1.442695f;
constexpr float LN_2 = 0.6931472f;

// One instruction, within 2 ulp. Subnormal results become 0.
DEVICE float exp2_unit(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

DEVICE float exp2_f32(float x) {
  asm("ex2.approx.f32 %0, %0;" : "+f"(x));
  return x;
}

// Squaring is the cheapest way to underflow gradually. Rounding the product costs 7e-8 * |x|.
DEVICE float exp_coarse(float x) {
  float root = exp2_unit(x * (LOG2_E / 2));
  return root * root;
}

DEVICE float exp_nonpositive_f32(float x) { return exp_coarse(x); }
DEVICE float exp_nonpositive_coarse(float x) { return exp_coarse(x); }

struct Binade {
  float n, power;
};

// n = round(x / ln(2)), kept in [-126, 127], and 2^n. Saturating is free on a multiply-add. Adding
// 1.5 * 2^23 rounds to an integer and leaves it in the lowest bits, ready to become an exponent.
DEVICE Binade binade_of(float x) {
  float sum = fmaf(__saturatef(fmaf(x, LOG2_E / 253, 126.0f / 253)), 253, 12582912.0f + 1);
  return {sum - (12582912.0f + 127), __uint_as_float(__float_as_uint(sum) << 23)};
}

// Removing n first leaves room for log2(e) to twice the precision of an f32.
DEVICE float exp_f32(float x) {
  Binade binade = binade_of(x);
  return exp2_unit(fmaf(x, 1.925963e-8f, fmaf(x, LOG2_E, -binade.n))) * binade.power;
}

// exp(r) - 1 for |r| <= ln(2) / 2, within 1.4e-8.
DEVICE float expm1_near_zero(float r) {
  float p = fmaf(fmaf(0.0013870316f, r, 0.008366257f), r, 0.04166744f);
  return fmaf(fmaf(fmaf(p, r, 0.16666546f), r, 0.49999997f), r * r, r);
}

// exp(x - n * ln(2)) - 1, where n is the nearest.
DEVICE float expm1_of_rest(float x, float n) {
  return expm1_near_zero(fmaf(n, 1.9046542e-9f, fmaf(n, -LN_2, x)));
}

DEVICE float expm1_f32(float x) {
  Binade binade = binade_of(x);
  if (!(fabsf(x) < 20)) return exp_f32(x) - 1;
  return copysignf(fmaf(expm1_of_rest(x, binade.n), binade.power, binade.power - 1), x);
}

// A polynomial, because the errors of two special functions would leave none to spare for silu.
// The divisor is quartered, so that its reciprocal is normal for as long as exp(-x) is finite.
DEVICE float sigmoid_f32(float x) {
  float decay = minimum_f32(maximum_f32(-x, -20), 90);
  Binade binade = binade_of(decay);
  float quarter = 0.25f * binade.power;
  return 0.25f * reciprocal_unit(fmaf(expm1_of_rest(decay, binade.n), quarter, quarter + 0.25f));
}

DEVICE float sigmoid_coarse(float x) {
  return 0.25f * reciprocal_unit(fmaf(exp2_unit(x * -LOG2_E), 0.25f, 0.25f));
}

// (exp(|x|) - less) / 4, which is finite for as long as a hyperbolic function is.
DEVICE float quarter_exp(float x, float less) {
  float a = minimum_f32(fabsf(x), 89.5f), sum = fmaf(a, LOG2_E, 12582912.0f + 125);
  float power = __uint_as_float(__float_as_uint(sum) << 23);
  return fmaf(expm1_of_rest(a, sum - (12582912.0f + 125)), power, power - less / 4);
}

// 2 * sinh(x) = e + e / (e + 1), where e = exp(x) - 1 loses nothing near zero.
DEVICE float sinh_f32(float x) {
  float quarter = quarter_exp(x, 1), bounded = fminf(quarter, 1e18f);
  return copysignf(fmaf(bounded * 0.5f, reciprocal_unit(bounded + 0.25f), quarter * 2), x);
}

DEVICE float cosh_f32(float x) {
  float quarter = quarter_exp(x, 0);
  return fmaf(reciprocal_unit(quarter), 0.125f, quarter * 2);
}

// Its error is absolute, so it does not serve near zero.
DEVICE float tanh_from_exp(float x) {
  return fmaf(reciprocal_unit(1 + exp2_unit(x * (2 * LOG2_E))), -2, 1);
}

DEVICE float tanh_f32(float x) {
  float a = fabsf(x), s = x * x;
  float p = fmaf(fmaf(fmaf(-0.00035839443f, s, 0.0023012222f), s, -0.00794601f), s, 0.021486675f);
  p = fmaf(fmaf(fmaf(p, s, -0.053879846f), s, 0.13332346f), s, -0.33333296f);
  return copysignf(a < 1 ? fmaf(p * s, a, a) : tanh_from_exp(a), x);
}

// The tanh instruction is only within 2^-11, which is too little for an f16.
DEVICE float tanh_coarse(float x) { return fabsf(x) < 0.012f ? x : tanh_from_exp(x); }

DEVICE float erf_coarse(float x) {
  x = minimum_f32(maximum_f32(x, -2.8f), 2.8f);
  float s = x * x, above = fmaf(fmaf(0.029582461f, s, 0.17079425f), s, 1.1283432f);
  float below = fmaf(fmaf(fmaf(0.0035976553f, s, 0.08901935f), s, 0.48416662f), s, 1);
  return x * above * reciprocal_unit(below);
}

// erfc(a) = exp(-a^2) * (1 + g) / (1 + 2a), where g is small, and a polynomial in a / (a + 2). The
// leading 1s are kept apart and the quotient is corrected. CUDA's erfcf may be over 4 ulp off.
DEVICE float erfc_f32(float x) {
  float a = minimum_f32(fabsf(x), 10.1f), t = a * reciprocal_unit(a + 2), s = t - 0.5f;
  float p = fmaf(fmaf(fmaf(-0.20730986f, s, -0.21346493f), s, 0.2744156f), s, 0.4155005f);
  p = fmaf(fmaf(fmaf(p, s, -0.46552324f), s, -0.6345024f), s, 1.629685f);
  float g = fmaf(fmaf(p, s, -1.4789692f), s, 0.5539568f) * t;
  float sum = fmaf(a * a, -LOG2_E, 12582912.0f + 151), n = sum - (12582912.0f + 151);
  float e = expm1_near_zero(fmaf(n, -1.4286068e-6f, fmaf(-a, a, n * -0.69314575f)));
  float excess = fmaf(e, g, e) + g, inverse = reciprocal_unit(fmaf(a, 2, 1));
  float q = fmaf(excess, inverse, inverse), rest = fmaf(q, -2 * a, 1) - q + excess;
  float tail = fmaf(rest, inverse, q) / 16777216 * __uint_as_float(__float_as_uint(sum) << 23);
  return x < 0 ? 2 - tail : tail;
}

// The angle from the nearest axis, and then the quarter turns to that axis. CUDA's atan2f would
// leave no error to spare for asin and acos.
DEVICE float atan2_f32(float y, float x) {
  float up = fabsf(y), across = fabsf(x);
  bool steep = across < up, left = __float_as_int(x) < 0;
  float t = up == across ? sign_f32(up) : (steep ? across : up) / (steep ? up : across), s = t * t;
  float p = fmaf(fmaf(fmaf(-0.0023869972f, s, 0.013507771f), s, -0.03587154f), s, 0.06250169f);
  p = fmaf(fmaf(fmaf(p, s, -0.0865688f), s, 0.110337645f), s, -0.14278568f);
  float angle = fmaf(fmaf(fmaf(p, s, 0.1999974f), s, -0.3333333f) * s, t, t);
  float quarters = steep ? 1.0f : left ? 2.0f : 0.0f;
  angle = fmaf(quarters, 1.5707964f, steep != left ? -angle : angle);
  return copysignf(fmaf(quarters, -4.371139e-8f, angle), y);
}

// The instruction's error is absolute, so near 1 two terms of the series take over.
DEVICE float log_coarse(float x) {
  float f = x - 1;
  asm("lg2.approx.f32 %0, %0;" : "+f"(x));
  return fabsf(f) < 0.01f ? fmaf(-0.5f * f, f, f) : x * LN_2;
}

// The tail is 2^p(|x|). The error is absolute, about 1e-7, which is what gelu's bound asks for.
DEVICE float normal_cdf_f32(float x) {
  float a = fabsf(x), p = fmaf(fmaf(-2.8411794e-6f, a, 3.94544e-5f), a, -0.0001865561f);
  p = fmaf(fmaf(fmaf(p, a, -0.00013599511f), a, 0.0070621404f), a, -0.052495252f);
  float tail = exp2_unit(fmaf(fmaf(fmaf(p, a, -0.45920852f), a, -1.1511052f), a, -1));
  return x < 0 ? tail : 1 - tail;
}

// The tail is within 3e-5 of itself or 3e-8.
DEVICE float normal_cdf_coarse(float x) {
  float a = fabsf(x), p = fmaf(fmaf(-0.00041474932f, a, 0.006671202f), a, -0.050866116f);
  float tail = exp2_unit(fmaf(fmaf(fmaf(p, a, -0.46079245f), a, -1.1506631f), a, -1));
  return x < 0 ? tail : 1 - tail;
}
