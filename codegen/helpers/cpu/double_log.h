// Logarithms in f64, and the power, which is built on one. They work as those of log.h do.

typedef struct {
  half_f64 exponent, fraction;
} FactoredHalf;

typedef struct {
  FactoredHalf low, high;
} FactoredWide;

INLINE FactoredHalf factor_normal_half(half_f64 x) {
  half_u64 moved = (half_u64)x + (0x3ff0000000000000 - 0x3fe6a09e667f3bcd);
  return (FactoredHalf){(half_f64)(moved >> 52 | 0x4330000000000000) - (0x1p52 + 1023),
                        (half_f64)((moved & 0xfffffffffffff) + 0x3fe6a09e667f3bcd) - 1};
}

// Where the logarithm is not finite, the exponent is that result and the fraction is finite.
INLINE FactoredHalf factor_any_half(half_f64 x) {
  half_i64 small = x < 0x1p-1022;
  FactoredHalf parts = factor_normal_half(select_half(small, x * 0x1p54, x));
  parts.exponent -= select_half(small, splat_half(54), splat_half(0));
  half_f64 special = select_half(x < 0, splat_half(__builtin_nan("")), x);
  special = select_half(x == 0, splat_half(-__builtin_inf()), special);
  parts.exponent = select_half((x > 0) & (x < __builtin_inf()), parts.exponent, special);
  return parts;
}

INLINE half_i64 is_unusual_half(half_f64 x) {
  return (half_i64)((half_u64)x + (1LL << 52)) < 1LL << 53;
}

INLINE FactoredWide factor_f64(vf64 x) {
  if (__builtin_expect(any_half_lane(is_unusual_half(x.low) | is_unusual_half(x.high)), 0))
    return BY_HALVES(FactoredWide, factor_any_half, x);
  return BY_HALVES(FactoredWide, factor_normal_half, x);
}

// log(1 + f) for a fraction f is 2 * atanh(s), where s = f / (f + 2), arranged so that f leads.
INLINE half_f64 log1p_near_zero_half(half_f64 f) {
  static const double terms[7] = {0.14797725087632543, 0.15313879905189726, 0.18183570732005247,
                                  0.22222198454872322, 0.2857142874349585,  0.3999999999940986,
                                  0.6666666666666735};
  half_f64 s = f / (f + 2), z = s * s;
  return multiply_add(s, multiply_add(polynomial_half(z, terms, 7), z, -f), f);
}

INLINE half_f64 log_half(FactoredHalf x) {
  half_f64 small = scale_add(x.exponent, LN_2_LOW, log1p_near_zero_half(x.fraction));
  return scale_add(x.exponent, LN_2_HIGH, small);
}

INLINE half_f64 log2_half(FactoredHalf x) {
  return scale_add(log1p_near_zero_half(x.fraction), LOG2_E_F64, x.exponent);
}

INLINE half_f64 log10_half(FactoredHalf x) {
  half_f64 small = scale_add(log1p_near_zero_half(x.fraction), 0.4342944819032518,
                             x.exponent * 3.694239077158931e-13);
  return scale_add(x.exponent, 0x1.34413509f6p-2, small);
}

INLINE vf64 log_f64(vf64 x) {
  FactoredWide parts = factor_f64(x);
  return BY_HALVES(vf64, log_half, parts);
}

INLINE vf64 log2_f64(vf64 x) {
  FactoredWide parts = factor_f64(x);
  return BY_HALVES(vf64, log2_half, parts);
}

INLINE vf64 log10_f64(vf64 x) {
  FactoredWide parts = factor_f64(x);
  return BY_HALVES(vf64, log10_half, parts);
}

// What rounding 1 + x lost is added back, times the slope.
INLINE half_f64 log1p_half(half_f64 x, half_f64 logarithm) {
  half_f64 sum = 1 + x, lost = (x - (sum - 1)) / sum;
  return copysign_half(logarithm + select_half(lost == lost, lost, splat_half(0)), x);
}

INLINE vf64 log1p_f64(vf64 x) {
  vf64 logarithm = log_f64(add_f64(splat_f64(1), x));
  return BY_PAIRS(vf64, log1p_half, x, logarithm);
}

// A number with more bits than an f64 has, as the sum of two.
typedef struct {
  half_f64 head, tail;
} Extended;

// For an `a` that is 0 or no smaller than b.
INLINE Extended exact_sum(half_f64 a, half_f64 b) { return (Extended){a + b, a - (a + b) + b}; }

INLINE Extended extended_product(Extended a, Extended b) {
  half_f64 head = a.head * b.head, lost = fma_half(a.head, b.head, -head);
  return (Extended){head, multiply_add(a.tail, b.head, multiply_add(a.head, b.tail, lost))};
}

// The logarithm within 2^-63 of itself: 2 * s + s^3 * (2 / 3 + s^2 * p(s^2)).
INLINE Extended extended_log(FactoredHalf x) {
  static const double terms[8] = {0.11981654580911899, 0.11675803216375594, 0.1333626285740278,
                                  0.15384558484394048, 0.18181818843019434, 0.22222222217798102,
                                  0.28571428571443813, 0.3999999999999998};
  Extended below = exact_sum(splat_half(2), x.fraction);
  half_f64 inverse = 1 / below.head, head = x.fraction * inverse;
  Extended s = {head,
                multiply_add(-head, below.tail, fma_half(-head, below.head, x.fraction)) * inverse};
  Extended square = extended_product(s, s);
  half_f64 p = polynomial_half(square.head, terms, 8);
  Extended series = exact_sum(splat_half(2.0 / 3), p * square.head);
  series.tail = multiply_add(p, square.tail, series.tail + 3.700743415417188e-17);
  Extended rest = extended_product(extended_product(square, s), series);
  Extended small = exact_sum(s.head + s.head, rest.head);
  Extended sum = exact_sum(x.exponent * LN_2_HIGH, small.head);
  half_f64 tails = small.tail + scale_add(s.tail, 2, rest.tail);
  return (Extended){sum.head, scale_add(x.exponent, LN_2_LOW, sum.tail + tails)};
}

// |x|^y, but NaN where that is 0^0, inf^0 or 1^inf. Only the last sum rounds at full size, so a
// power that an f64 can hold exactly, such as 10^3, comes out so.
INLINE half_f64 pow_magnitude_half(FactoredHalf x, half_f64 y) {
  Extended logarithm = extended_log(x);
  half_f64 head = logarithm.head * y;
  half_f64 tail = multiply_add(logarithm.tail, y, fma_half(logarithm.head, y, -head));
  tail = select_half(abs_half(head) < 750, tail, splat_half(0));
  head = clamp_half(head, LOWEST_EXPONENT_F64, HIGHEST_EXPONENT_F64);
  HalfBinade binade = half_binade_of(head, LOG2_E_F64, -1);
  Extended r =
      exact_sum(scale_add(binade.n, -LN_2_HIGH, head), scale_add(binade.n, -LN_2_LOW, tail));
  Extended line = exact_sum(splat_half(1), r.head);
  half_f64 small = multiply_add(r.tail, line.head, line.tail);
  return times_half_power(
      line.head + multiply_add(exp_curve_half(r.head, 1), r.head * r.head, small), binade);
}

// The special cases are C99's.
INLINE half_f64 pow_half(half_f64 x, FactoredHalf parts, half_f64 y) {
  half_f64 power = pow_magnitude_half(parts, y);
  half_i64 whole = trunc_half(y) == y, even = trunc_half(y * 0.5) * 2 == y;
  power = select_half(whole ^ even, copysign_half(power, x), power);
  power =
      select_half((x < 0) & (x > -__builtin_inf()) & ~whole, splat_half(__builtin_nan("")), power);
  return select_half((x == 1) | ((x == -1) & even) | (y == 0), splat_half(1), power);
}

INLINE vf64 pow_f64(vf64 x, vf64 y) {
  FactoredWide parts = factor_f64(abs_f64(x));
  return (vf64){pow_half(x.low, parts.low, y.low), pow_half(x.high, parts.high, y.high)};
}
