// The transcendental functions in f64. Each reduces its argument until a short Taylor series
// serves, and uses no FMA, which the portable path lacks.

#define BY_HALVES(function, x) join_f64(function(low_f64(x)), function(high_f64(x)))

INLINE half_f64 splat_half(double x) { return x - (half_f64){0}; }

// For |x| < 2^51.
INLINE half_f64 nearest_integer_half(half_f64 x) { return x + 0x1.8p52 - 0x1.8p52; }

INLINE half_f64 clamp_half(half_f64 x, double low, double high) {
  return select_half(x < low, splat_half(low), select_half(x > high, splat_half(high), x));
}

// 2^n, for an integer n that gives a normal number. Adding 2^52 leaves n in the lowest bits.
INLINE half_f64 two_to_f64(half_f64 n) { return (half_f64)((half_u64)(n + (0x1p52 + 1023)) << 52); }

// x - n * ln(2). The first part of the constant is short enough for its product to be exact.
INLINE half_f64 minus_ln2_times_half(half_f64 x, half_f64 n) {
  return x - n * 0x1.62e42fefa0000p-1 - n * 0x1.cf79abc9e3b3ap-40;
}

// exp(r) - 1, for |r| <= ln(2) / 2.
INLINE half_f64 expm1_reduced_half(half_f64 r) {
  half_f64 s = r * r;
  half_f64 even = s * (1.0 / 479001600) + 1.0 / 3628800,
           odd = s * (1.0 / 6227020800) + 1.0 / 39916800;
  even = (((even * s + 1.0 / 40320) * s + 1.0 / 720) * s + 1.0 / 24) * s + 1.0 / 2;
  odd = (((odd * s + 1.0 / 362880) * s + 1.0 / 5040) * s + 1.0 / 120) * s + 1.0 / 6;
  return (odd * r + even) * s + r;
}

// 2^n * exp(r), in two steps because 2^n itself may be out of range.
INLINE half_f64 scaled_exp_half(half_f64 n, half_f64 r) {
  half_f64 part = nearest_integer_half(n * 0.5);
  return (expm1_reduced_half(r) + 1) * two_to_f64(part) * two_to_f64(n - part);
}

INLINE half_f64 exp_half(half_f64 x) {
  x = clamp_half(x, -750, 750);
  half_f64 n = nearest_integer_half(x * 1.4426950408889634);
  return scaled_exp_half(n, minus_ln2_times_half(x, n));
}

INLINE half_f64 exp2_half(half_f64 x) {
  x = clamp_half(x, -1100, 1100);
  half_f64 n = nearest_integer_half(x);
  return scaled_exp_half(n, (x - n) * 0.6931471805599453);
}

// 2^n * (exp(r) - 1) + (2^n - 1), worked out at half its size so that 2^1024 is not needed.
INLINE half_f64 expm1_half(half_f64 x) {
  half_f64 clamped = clamp_half(x, -40, 710);
  half_f64 n = nearest_integer_half(clamped * 1.4426950408889634), scale = two_to_f64(n - 1);
  half_f64 small = expm1_reduced_half(minus_ln2_times_half(clamped, n));
  return select_half(x * x == 0, x, (scale * small + (scale - 0.5)) * 2);
}

INLINE half_f64 tanh_half(half_f64 x) {
  half_i64 sign = (half_i64)x & (half_i64)splat_half(-0.0);
  half_f64 grown = expm1_half(minimum_half(2 * (half_f64)((half_i64)x ^ sign), splat_half(40)));
  return (half_f64)((half_i64)(grown / (grown + 2)) | sign);
}

// (exp(|x|) - less) / 4, which is finite for as long as a hyperbolic function is.
INLINE half_f64 quarter_exp_half(half_f64 x, double less) {
  half_f64 a = minimum_half(select_half(x < 0, -x, x), splat_half(710.6));
  half_f64 n = nearest_integer_half(a * 1.4426950408889634), scale = two_to_f64(n - 2);
  return scale * expm1_reduced_half(minus_ln2_times_half(a, n)) + (scale - less / 4);
}

INLINE half_f64 sinh_half(half_f64 x) {
  half_f64 quarter = quarter_exp_half(x, 1), sinh = quarter / (quarter + 0.25) * 0.5 + quarter * 2;
  return select_half(x * x < 0x1p-54, x, select_half(x < 0, -sinh, sinh));
}

INLINE half_f64 cosh_half(half_f64 x) {
  half_f64 quarter = quarter_exp_half(x, 0);
  return quarter * 2 + 0.125 / quarter;
}

// Splits a positive finite x into 2^exponent * m, with m within a factor of sqrt(2) of 1, and gives
// log(m). That is 2 * atanh(s), where s = (m - 1) / (m + 1), arranged so that m - 1 leads.
INLINE half_f64 log_of_mantissa(half_f64 x, half_f64 *exponent) {
  half_i64 subnormal = x < 0x1p-1022;
  half_u64 bits = (half_u64)select_half(subnormal, x * 0x1p54, x);
  half_u64 biased = (bits + (0x3ff0000000000000 - 0x3fe6a09e667f3bcd)) >> 52;
  *exponent = (half_f64)(biased | 0x4330000000000000) -
              select_half(subnormal, splat_half(0x1p52 + 1023 + 54), splat_half(0x1p52 + 1023));
  half_f64 f = (half_f64)(bits - ((biased - 1023) << 52)) - 1, s = f / (f + 2), z = s * s,
           w = z * z;
  half_f64 odd = (((w * (2.0 / 19) + 2.0 / 15) * w + 2.0 / 11) * w + 2.0 / 7) * w + 2.0 / 3;
  half_f64 even = (((w * (2.0 / 21) + 2.0 / 17) * w + 2.0 / 13) * w + 2.0 / 9) * w + 2.0 / 5;
  return f - s * (f - (odd * z + even * w));
}

// `logarithm` where x is positive and finite, and otherwise what every logarithm of x is.
INLINE half_f64 log_or_special(half_f64 x, half_f64 logarithm) {
  half_f64 special = select_half(x < 0, splat_half(__builtin_nan("")), x);
  special = select_half(x == 0, splat_half(-__builtin_inf()), special);
  return select_half((x > 0) & (x < __builtin_inf()), logarithm, special);
}

// log(x) + correction, for a correction that is under an ulp of 1.
INLINE half_f64 corrected_log(half_f64 x, half_f64 correction) {
  half_f64 n, rest = log_of_mantissa(x, &n);
  return log_or_special(x, n * 0x1.62e42fefa0000p-1 +
                               (rest + (n * 0x1.cf79abc9e3b3ap-40 + correction)));
}

INLINE half_f64 log_half(half_f64 x) { return corrected_log(x, splat_half(0)); }

INLINE half_f64 log2_half(half_f64 x) {
  half_f64 n, rest = log_of_mantissa(x, &n);
  return log_or_special(x, n + rest * 1.4426950408889634);
}

INLINE half_f64 log10_half(half_f64 x) {
  half_f64 n, rest = log_of_mantissa(x, &n);
  return log_or_special(x, n * 0x1.34413509f6p-2 +
                               (rest * 0.4342944819032518 + n * 3.694239077158931e-13));
}

// The correction makes up for the rounding of 1 + x.
INLINE half_f64 log1p_half(half_f64 x) {
  half_f64 sum = 1 + x;
  return select_half(x == 0, x, corrected_log(sum, (x - (sum - 1)) / sum));
}

// sin(x - turns * pi), negated if `count` is odd, where that angle is within pi / 2 of zero. Nearly
// all of pi's bits may cancel, so it comes in parts whose products with `turns` are exact.
INLINE half_f64 sin_after_turns_half(half_f64 x, half_f64 turns, half_f64 count) {
  half_f64 r = x - turns * 0x1.921fb544p+1 - turns * 0x1.0b4611a6p-33 - turns * 0x1.3198a2ep-68 -
               turns * 0x1.b839a252049c1p-103;
  half_f64 s = r * r, w = s * s;
  half_f64 high =
      (w * (-1 / 25852016738884976640000.0) - 1 / 121645100408832000.0) * w - 1 / 1307674368000.0;
  half_f64 low = (w * (1 / 51090942171709440000.0) + 1 / 355687428096000.0) * w + 1 / 6227020800.0;
  half_f64 series = (((high * s + low) * s - 1.0 / 39916800) * s + 1.0 / 362880) * s - 1.0 / 5040;
  half_f64 sine = ((series * s + 1.0 / 120) * s - 1.0 / 6) * (s * r) + r;
  return (half_f64)((half_u64)clamp_half(sine, -1, 1) ^ (half_u64)(count + 0x1.8p52) << 63);
}

// As in f32, larger angles go to the C library, and only their own lanes take its answer.
INLINE half_f64 with_huge_angles(half_f64 x, half_f64 usual, int is_cosine) {
  half_i64 huge = x * x > 0x1p40;
  if (__builtin_expect(!any_lane(bool_from_i32((vi32)huge)), 1)) return usual;
  half_f64 exact = x;
  for (int lane = 0; lane < LANES / 2; lane++)
    exact[lane] = is_cosine ? __builtin_cos(x[lane]) : __builtin_sin(x[lane]);
  return select_half(huge, exact, usual);
}

INLINE half_f64 sin_half(half_f64 x) {
  half_f64 count = nearest_integer_half(x * 0.3183098861837907);
  return with_huge_angles(x, select_half(x == 0, x, sin_after_turns_half(x, count, count)), 0);
}

INLINE half_f64 cos_half(half_f64 x) {
  half_f64 count = nearest_integer_half(x * 0.3183098861837907 + 0.5);
  half_f64 cosine = sin_after_turns_half(x, count - 0.5, count);
  return with_huge_angles(x, select_half(x * x < 0x1p-54, splat_half(1), cosine), 1);
}

INLINE vf64 sin_f64(vf64 x) { return BY_HALVES(sin_half, x); }
INLINE vf64 cos_f64(vf64 x) { return BY_HALVES(cos_half, x); }
INLINE vf64 exp_f64(vf64 x) { return BY_HALVES(exp_half, x); }
INLINE vf64 exp2_f64(vf64 x) { return BY_HALVES(exp2_half, x); }
INLINE vf64 expm1_f64(vf64 x) { return BY_HALVES(expm1_half, x); }
INLINE vf64 log_f64(vf64 x) { return BY_HALVES(log_half, x); }
INLINE vf64 log2_f64(vf64 x) { return BY_HALVES(log2_half, x); }
INLINE vf64 log10_f64(vf64 x) { return BY_HALVES(log10_half, x); }
INLINE vf64 log1p_f64(vf64 x) { return BY_HALVES(log1p_half, x); }
INLINE vf64 sinh_f64(vf64 x) { return BY_HALVES(sinh_half, x); }
INLINE vf64 cosh_f64(vf64 x) { return BY_HALVES(cosh_half, x); }
INLINE vf64 tanh_f64(vf64 x) { return BY_HALVES(tanh_half, x); }
INLINE vf64 exp_nonpositive_f64(vf64 x) { return exp_f64(x); }
INLINE vf64 sigmoid_f64(vf64 x) { return splat_f64(1) / (splat_f64(1) + exp_f64(-x)); }

// These go through the C library, a lane at a time.

INLINE vf64 erf_f64(vf64 x) { return EACH_LANE(vf64, __builtin_erf(x[lane])); }
INLINE vf64 pow_f64(vf64 a, vf64 b) { return EACH_LANE(vf64, __builtin_pow(a[lane], b[lane])); }

INLINE vf64 normal_cdf_f64(vf64 x) {
  return EACH_LANE(vf64, 0.5 * __builtin_erfc(x[lane] * -0.7071067811865476));
}
