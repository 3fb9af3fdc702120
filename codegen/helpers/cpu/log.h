// Logarithms, and the power, which is built on one.

// x = 2^exponent * (1 + fraction), where 1 + fraction is in [sqrt(1/2), sqrt(2)).
typedef struct {
  vf32 exponent, fraction;
} Factored;

INLINE Factored factor_normal(vf32 x) {
  vi32 exponent = (vi32)((vu32)x - 0x3f3504f3) >> 23;
  return (Factored){f32_from_i32(exponent), (vf32)((vu32)x - ((vu32)exponent << 23)) - 1.0f};
}

// Where the logarithm is not finite, the exponent is that result and the fraction is finite.
INLINE Factored factor_f32(vf32 x) {
  vf32 zero = splat_f32(0), infinity = splat_f32(__builtin_inff());
  vbool unusual = lt_i32((vi32)((vu32)x + 0x800000), splat_i32(0x1000000));
  if (__builtin_expect(!any_lane(unusual), 1)) return factor_normal(x);
  vbool small = lt_f32(x, splat_f32(0x1p-126f));
  Factored parts = factor_normal(select_f32(small, x * 0x1p23f, x));
  parts.exponent -= select_f32(small, splat_f32(23), zero);
  vf32 special = select_f32(lt_f32(x, zero), splat_f32(__builtin_nanf("")), x);
  special = select_f32(eq_f32(x, zero), -infinity, special);
  parts.exponent =
      select_f32(and_bool(lt_f32(zero, x), lt_f32(x, infinity)), parts.exponent, special);
  return parts;
}

// log(1 + f) for a fraction f, within 3.1e-8.
INLINE vf32 log1p_near_zero(vf32 f) {
  vf32 p = horner(horner(splat_f32(0.08738804f), f, -0.14307728f), f, 0.14916356f);
  p = horner(horner(horner(p, f, -0.16570313f), f, 0.1996224f), f, -0.25001776f);
  return fma_f32(horner(horner(p, f, 0.33333945f), f, -0.4999999f), f * f, f);
}

INLINE vf32 log_f32(vf32 x) {
  Factored parts = factor_f32(x);
  return fma_f32(parts.exponent, splat_f32(LN_2), log1p_near_zero(parts.fraction));
}

INLINE vf32 log2_f32(vf32 x) {
  Factored parts = factor_f32(x);
  return fma_f32(log1p_near_zero(parts.fraction), splat_f32(LOG2_E), parts.exponent);
}

INLINE vf32 log10_f32(vf32 x) {
  Factored parts = factor_f32(x);
  // The first part of log10(2) is rounded down, so that an infinite exponent gives no NaN.
  vf32 small = fma_f32(log1p_near_zero(parts.fraction), splat_f32(0.4342945f),
                       parts.exponent * 1.5481334e-8f);
  return fma_f32(parts.exponent, splat_f32(0.30102998f), small);
}

INLINE vf32 log_coarse(vf32 x) {
  Factored parts = factor_f32(x);
  vf32 f = parts.fraction;
  vf32 p = horner(horner(splat_f32(0.17840603f), f, -0.26991412f), f, 0.3357072f);
  return fma_f32(horner(horner(p, f, -0.49953595f), f, 1), f, parts.exponent * LN_2);
}

// What rounding 1 + x lost is added back, times the slope.
INLINE vf32 log1p_f32(vf32 x) {
  vf32 sum = 1.0f + x, lost = (x - (sum - 1.0f)) / sum;
  return signed_like(log_f32(sum) + select_f32(isnan_f32(lost), splat_f32(0), lost), x);
}

// y * log2(x) in f64, because an error of 2^-24 in it is an ulp of the power. The logarithm of the
// fraction is an odd polynomial in f / (2 + f).
INLINE half_f64 times_log2(half_f64 y, half_f64 exponent, half_f64 fraction) {
  half_f64 s = fraction / (fraction + 2), t = s * s;
  half_f64 p = (0.34073456084426823 * t + 0.41167249017221724) * t + 0.5770835885578859;
  return y * (((p * t + 0.9617966733243404) * t + 2.8853900817900984) * s + exponent);
}

// |x|^y, but NaN where that is 0^0, inf^0 or 1^inf.
INLINE vf32 pow_magnitude(vf32 x, vf32 y) {
  Factored parts = factor_f32(abs_f32(x));
  vf64 times = f64_from_f32(y), e = f64_from_f32(parts.exponent), f = f64_from_f32(parts.fraction);
  vf64 wide = {times_log2(times.low, e.low, f.low), times_log2(times.high, e.high, f.high)};
  Binade binade = binade_of(between(f32_from_f64(wide), -158, 129), 1, -1);
  vf32 rest = between(f32_from_f64(sub_f64(wide, f64_from_f32(binade.n))), -1, 1);
  return times_power(exp2_near_zero(rest), binade);
}

// The special cases are C99's.
INLINE vf32 pow_f32(vf32 x, vf32 y) {
  vf32 zero = splat_f32(0), one = splat_f32(1), power = pow_magnitude(x, y);
  vbool whole = eq_f32(trunc_f32(y), y), even = eq_f32(trunc_f32(y * 0.5f) * 2.0f, y);
  vbool unit = or_bool(eq_f32(x, one), and_bool(eq_f32(x, -one), even));
  vbool negative = and_bool(lt_f32(x, zero), not_bool(isinf_f32(x)));
  power = select_f32(xor_bool(whole, even), signed_like(power, x), power);
  power = select_f32(and_bool(negative, not_bool(whole)), splat_f32(__builtin_nanf("")), power);
  return select_f32(or_bool(unit, eq_f32(y, zero)), one, power);
}
