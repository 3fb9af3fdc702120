// The f64 operations whose results are exact or correctly rounded.

INLINE vf64 add_f64(vf64 a, vf64 b) { return (vf64){a.low + b.low, a.high + b.high}; }
INLINE vf64 sub_f64(vf64 a, vf64 b) { return (vf64){a.low - b.low, a.high - b.high}; }
INLINE vf64 mul_f64(vf64 a, vf64 b) { return (vf64){a.low * b.low, a.high * b.high}; }
INLINE vf64 div_f64(vf64 a, vf64 b) { return (vf64){a.low / b.low, a.high / b.high}; }
INLINE vf64 neg_f64(vf64 x) { return (vf64){-x.low, -x.high}; }

INLINE half_f64 abs_half(half_f64 x) { return (half_f64)((half_i64)x & 0x7fffffffffffffff); }

INLINE half_f64 copysign_half(half_f64 a, half_f64 b) {
  return (half_f64)((half_i64)abs_half(a) | ((half_i64)b & ~0x7fffffffffffffff));
}

INLINE half_f64 sign_half(half_f64 x) {
  return select_half(abs_half(x) > 0, copysign_half(splat_half(1), x), splat_half(0));
}

INLINE vf64 abs_f64(vf64 x) { return BY_HALVES(vf64, abs_half, x); }
INLINE vf64 sign_f64(vf64 x) { return BY_HALVES(vf64, sign_half, x); }
INLINE vf64 copysign_f64(vf64 a, vf64 b) { return BY_PAIRS(vf64, copysign_half, a, b); }
INLINE vbool isnan_f64(vf64 x) { return ne_f64(x, x); }
INLINE vbool isinf_f64(vf64 x) { return eq_f64(abs_f64(x), splat_f64(__builtin_inf())); }

// One instruction on x86. A NaN in x is kept.
INLINE half_f64 at_least_half(half_f64 x, half_f64 limit) {
#if LANES == 16 && !defined __clang__
  return __builtin_ia32_maxpd512_mask(limit, x, x, 0xff, 4);
#elif LANES == 8
  return __builtin_ia32_maxpd256(limit, x);
#else
  return select_half(x < limit, limit, x);
#endif
}

// One instruction on x86. A NaN in x is kept.
INLINE half_f64 at_most_half(half_f64 x, half_f64 limit) {
#if LANES == 16 && !defined __clang__
  return __builtin_ia32_minpd512_mask(limit, x, x, 0xff, 4);
#elif LANES == 8
  return __builtin_ia32_minpd256(limit, x);
#else
  return select_half(limit < x, limit, x);
#endif
}

INLINE half_f64 clamp_half(half_f64 x, double low, double high) {
  return at_most_half(at_least_half(x, splat_half(low)), splat_half(high));
}

INLINE half_f64 maximum_half(half_f64 a, half_f64 b) {
  return select_half(b != b, b, at_least_half(a, b));
}
INLINE half_f64 minimum_half(half_f64 a, half_f64 b) {
  return select_half(b != b, b, at_most_half(a, b));
}
INLINE vf64 maximum_f64(vf64 a, vf64 b) { return BY_PAIRS(vf64, maximum_half, a, b); }
INLINE vf64 minimum_f64(vf64 a, vf64 b) { return BY_PAIRS(vf64, minimum_half, a, b); }

// The expression for each `lane` of a half.
#define HALF_OF(expression) ((half_f64){HALF_LIST(0, expression)})

INLINE half_f64 fma_half(half_f64 a, half_f64 b, half_f64 c) {
#if LANES == 16
  return __builtin_ia32_vfmaddpd512_mask(a, b, c, 0xff, 4);
#elif LANES == 8
  return __builtin_ia32_vfmaddpd256(a, b, c);
#elif defined __aarch64__
  __asm__("fmla %0.2d, %1.2d, %2.2d" : "+w"(c) : "w"(a), "w"(b));
  return c;
#else
  return HALF_OF(__builtin_fma(a[lane], b[lane], c[lane]));
#endif
}

INLINE vf64 fma_f64(vf64 a, vf64 b, vf64 c) {
  return (vf64){fma_half(a.low, b.low, c.low), fma_half(a.high, b.high, c.high)};
}

// a * b + c, which rounds twice where the processor has no FMA.
INLINE half_f64 multiply_add(half_f64 a, half_f64 b, half_f64 c) {
#if LANES == 4 && !defined __aarch64__
  return a * b + c;
#else
  return fma_half(a, b, c);
#endif
}

// x * factor + c, for a constant factor.
INLINE half_f64 scale_add(half_f64 x, double factor, half_f64 c) {
  return multiply_add(x, splat_half(factor), c);
}

// The highest power's coefficient comes first. The even and the odd powers are summed side by side,
// which halves the wait, except for the two lowest, which carry most of the rounding error.
INLINE half_f64 polynomial_half(half_f64 x, const double *terms, int count) {
  half_f64 square = x * x, sums[2] = {splat_half(terms[0]), splat_half(terms[1])};
#pragma GCC unroll 32
  for (int i = 2; i < count - 2; i++)
    sums[i % 2] = multiply_add(sums[i % 2], square, splat_half(terms[i]));
  half_f64 sum = multiply_add(sums[count % 2], x, sums[(count + 1) % 2]);
  return multiply_add(multiply_add(sum, x, splat_half(terms[count - 2])), x,
                      splat_half(terms[count - 1]));
}

INLINE half_f64 sqrt_half(half_f64 x) {
#if LANES == 16 && defined __clang__
  return __builtin_ia32_sqrtpd512(x, 4);
#elif LANES == 16
  return __builtin_ia32_sqrtpd512_mask(x, x, 0xff, 4);
#elif LANES == 8
  return __builtin_ia32_sqrtpd256(x);
#else
  return HALF_OF(__builtin_sqrt(x[lane]));
#endif
}

INLINE vf64 sqrt_f64(vf64 x) { return BY_HALVES(vf64, sqrt_half, x); }
INLINE vf64 quotient_f64(vf64 a, vf64 b) { return div_f64(a, b); }
INLINE vf64 rsqrt_f64(vf64 x) { return div_f64(splat_f64(1), sqrt_f64(x)); }

// x86 names a direction of rounding by a number.
#if LANES == 16
#define INTEGRAL_HALF(x, function, number) __builtin_ia32_rndscalepd_mask(x, number, x, 0xff, 4)
#elif LANES == 8
#define INTEGRAL_HALF(x, function, number) __builtin_ia32_roundpd256(x, number)
#else
#define INTEGRAL_HALF(x, function, number) HALF_OF(function((x)[lane]))
#endif

INLINE half_f64 round_half(half_f64 x) { return INTEGRAL_HALF(x, __builtin_rint, 8); }
INLINE half_f64 floor_half(half_f64 x) { return INTEGRAL_HALF(x, __builtin_floor, 9); }
INLINE half_f64 ceil_half(half_f64 x) { return INTEGRAL_HALF(x, __builtin_ceil, 10); }
INLINE half_f64 trunc_half(half_f64 x) { return INTEGRAL_HALF(x, __builtin_trunc, 11); }

INLINE vf64 round_f64(vf64 x) { return BY_HALVES(vf64, round_half, x); }
INLINE vf64 floor_f64(vf64 x) { return BY_HALVES(vf64, floor_half, x); }
INLINE vf64 ceil_f64(vf64 x) { return BY_HALVES(vf64, ceil_half, x); }
INLINE vf64 trunc_f64(vf64 x) { return BY_HALVES(vf64, trunc_half, x); }

// These three work as their f32 forms do.
INLINE half_f64 fmod_half(half_f64 a, half_f64 b) {
  half_f64 dividend = abs_half(a), divisor = abs_half(b), times = trunc_half(dividend / divisor);
  half_f64 rest = fma_half(-times, divisor, dividend);
  half_i64 inexact = ((times >= 0x1p52) & (divisor != 0)) | (divisor == __builtin_inf());
  if (__builtin_expect(any_half_lane(inexact), 0)) return HALF_OF(__builtin_fmod(a[lane], b[lane]));
  return copysign_half(select_half(rest < 0, rest + divisor, rest), a);
}

INLINE half_i64 overshoots_half(half_f64 rest, half_f64 b) {
  return (rest != 0) & ((rest < 0) ^ (b < 0));
}

INLINE half_f64 mod_half(half_f64 a, half_f64 b) {
  half_f64 rest = fmod_half(a, b);
  return select_half(overshoots_half(rest, b), rest + b, rest);
}

INLINE half_f64 floordiv_half(half_f64 a, half_f64 b) {
  half_f64 rest = fmod_half(a, b), times = (a - rest) / b;
  times = select_half(overshoots_half(rest, b), times - 1, times);
  half_f64 whole = floor_half(times);
  whole = select_half(times - whole > 0.5, whole + 1, whole);
  whole = select_half(times == 0, copysign_half(splat_half(0), a / b), whole);
  return select_half(b == 0, a / b, whole);
}

INLINE vf64 fmod_f64(vf64 a, vf64 b) { return BY_PAIRS(vf64, fmod_half, a, b); }
INLINE vf64 mod_f64(vf64 a, vf64 b) { return BY_PAIRS(vf64, mod_half, a, b); }
INLINE vf64 floordiv_f64(vf64 a, vf64 b) { return BY_PAIRS(vf64, floordiv_half, a, b); }
