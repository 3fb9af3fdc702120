// The f64 operations. Most functions go lane by lane through the C library.

INLINE half_f64 low_f64(vf64 x) { return (half_f64)low_half((vi64)x); }
INLINE half_f64 high_f64(vf64 x) { return (half_f64)high_half((vi64)x); }

INLINE vf64 join_f64(half_f64 low, half_f64 high) {
  return (vf64)join_halves((half_i64)low, (half_i64)high);
}

INLINE vf64 abs_f64(vf64 x) { return (vf64)((vi64)x & splat_i64(0x7fffffffffffffff)); }
INLINE vbool isnan_f64(vf64 x) { return ne_f64(x, x); }
INLINE vbool isinf_f64(vf64 x) { return eq_f64(abs_f64(x), splat_f64(__builtin_inf())); }

INLINE vf64 sign_f64(vf64 x) {
  return f64_from_bool(lt_f64(splat_f64(0), x)) - f64_from_bool(lt_f64(x, splat_f64(0)));
}

// A comparison of halves gives a mask of their own width, which spares going through a vbool.
INLINE half_f64 select_half(half_i64 c, half_f64 a, half_f64 b) {
  return (half_f64)((c & (half_i64)a) | (~c & (half_i64)b));
}
INLINE half_f64 maximum_half(half_f64 a, half_f64 b) {
  return select_half((a < b) | (b != b), b, a);
}
INLINE half_f64 minimum_half(half_f64 a, half_f64 b) {
  return select_half((b < a) | (b != b), b, a);
}

INLINE vf64 maximum_f64(vf64 a, vf64 b) {
  return join_f64(maximum_half(low_f64(a), low_f64(b)), maximum_half(high_f64(a), high_f64(b)));
}
INLINE vf64 minimum_f64(vf64 a, vf64 b) {
  return join_f64(minimum_half(low_f64(a), low_f64(b)), minimum_half(high_f64(a), high_f64(b)));
}

INLINE vf64 fma_f64(vf64 a, vf64 b, vf64 c) {
#if LANES == 16
  return join_f64(__builtin_ia32_vfmaddpd512_mask(low_f64(a), low_f64(b), low_f64(c), 0xff, 4),
                  __builtin_ia32_vfmaddpd512_mask(high_f64(a), high_f64(b), high_f64(c), 0xff, 4));
#elif LANES == 8
  return join_f64(__builtin_ia32_vfmaddpd256(low_f64(a), low_f64(b), low_f64(c)),
                  __builtin_ia32_vfmaddpd256(high_f64(a), high_f64(b), high_f64(c)));
#else
  return EACH_LANE(vf64, __builtin_fma(a[lane], b[lane], c[lane]));
#endif
}

INLINE vf64 horner_f64(vf64 a, vf64 b, double c) { return fma_f64(a, b, splat_f64(c)); }

INLINE vf64 sqrt_f64(vf64 x) {
#if LANES == 16 && defined __clang__
  return join_f64(__builtin_ia32_sqrtpd512(low_f64(x), 4),
                  __builtin_ia32_sqrtpd512(high_f64(x), 4));
#elif LANES == 16
  return join_f64(__builtin_ia32_sqrtpd512_mask(low_f64(x), low_f64(x), 0xff, 4),
                  __builtin_ia32_sqrtpd512_mask(high_f64(x), high_f64(x), 0xff, 4));
#elif LANES == 8
  return join_f64(__builtin_ia32_sqrtpd256(low_f64(x)), __builtin_ia32_sqrtpd256(high_f64(x)));
#else
  return EACH_LANE(vf64, __builtin_sqrt(x[lane]));
#endif
}

INLINE vf64 quotient_f64(vf64 a, vf64 b) { return a / b; }
INLINE vf64 rsqrt_f64(vf64 x) { return splat_f64(1) / sqrt_f64(x); }

// x86 names a direction of rounding by a number.
#if LANES == 16
#define INTEGRAL_F64(x, function, number)                                                          \
  join_f64(__builtin_ia32_rndscalepd_mask(low_f64(x), number, low_f64(x), 0xff, 4),                \
           __builtin_ia32_rndscalepd_mask(high_f64(x), number, high_f64(x), 0xff, 4))
#elif LANES == 8
#define INTEGRAL_F64(x, function, number)                                                          \
  join_f64(__builtin_ia32_roundpd256(low_f64(x), number),                                          \
           __builtin_ia32_roundpd256(high_f64(x), number))
#else
#define INTEGRAL_F64(x, function, number) EACH_LANE(vf64, function((x)[lane]))
#endif

INLINE vf64 round_f64(vf64 x) { return INTEGRAL_F64(x, __builtin_rint, 8); }
INLINE vf64 floor_f64(vf64 x) { return INTEGRAL_F64(x, __builtin_floor, 9); }
INLINE vf64 ceil_f64(vf64 x) { return INTEGRAL_F64(x, __builtin_ceil, 10); }
INLINE vf64 trunc_f64(vf64 x) { return INTEGRAL_F64(x, __builtin_trunc, 11); }

INLINE double mod_double(double a, double b) {
  double rest = __builtin_fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

// Python's algorithm: floor(a / b) is wrong where the quotient rounds up to an integer.
INLINE double floordiv_double(double a, double b) {
  if (b == 0) return a / b;
  double rest = __builtin_fmod(a, b);
  double times = (a - rest) / b - (rest != 0 && (rest < 0) != (b < 0));
  double whole = __builtin_floor(times);
  return times == 0 ? __builtin_copysign(0, a / b) : whole + (times - whole > 0.5);
}

INLINE vf64 mod_f64(vf64 a, vf64 b) { return EACH_LANE(vf64, mod_double(a[lane], b[lane])); }
INLINE vf64 floordiv_f64(vf64 a, vf64 b) {
  return EACH_LANE(vf64, floordiv_double(a[lane], b[lane]));
}

// 2^n, for an integer n that gives a normal number. Adding 2^52 leaves n in the lowest bits.
INLINE half_f64 two_to_f64(half_f64 n) { return (half_f64)((half_u64)(n + (0x1p52 + 1023)) << 52); }

// exp(x) = 2^n * exp(r), where r = x - n * ln(2) is small enough for 14 terms of Taylor's series.
INLINE half_f64 exp_half(half_f64 x) {
  half_f64 limit = 750 - (half_f64){0};
  x = minimum_half(maximum_half(x, -limit), limit);
  half_f64 n = x * 1.4426950408889634 + 0x1.8p52 - 0x1.8p52;
  half_f64 r = x - n * 0x1.62e42fefa0000p-1 - n * 0x1.cf79abc9e3b3ap-40, s = r * r;
  half_f64 even = s * (1.0 / 479001600) + 1.0 / 3628800,
           odd = s * (1.0 / 6227020800) + 1.0 / 39916800;
  even = (((even * s + 1.0 / 40320) * s + 1.0 / 720) * s + 1.0 / 24) * s + 1.0 / 2;
  odd = (((odd * s + 1.0 / 362880) * s + 1.0 / 5040) * s + 1.0 / 120) * s + 1.0 / 6;
  half_f64 part = n * 0.5 + 0x1.8p52 - 0x1.8p52; // 2^n itself may be out of range.
  return ((odd * r + even) * s + r + 1) * two_to_f64(part) * two_to_f64(n - part);
}

INLINE vf64 exp_f64(vf64 x) { return join_f64(exp_half(low_f64(x)), exp_half(high_f64(x))); }

INLINE vf64 exp_nonpositive_f64(vf64 x) { return exp_f64(x); }
INLINE vf64 sigmoid_f64(vf64 x) { return splat_f64(1) / (splat_f64(1) + exp_f64(-x)); }

INLINE vf64 exp2_f64(vf64 x) { return EACH_LANE(vf64, __builtin_exp2(x[lane])); }
INLINE vf64 expm1_f64(vf64 x) { return EACH_LANE(vf64, __builtin_expm1(x[lane])); }
INLINE vf64 log_f64(vf64 x) { return EACH_LANE(vf64, __builtin_log(x[lane])); }
INLINE vf64 log2_f64(vf64 x) { return EACH_LANE(vf64, __builtin_log2(x[lane])); }
INLINE vf64 log1p_f64(vf64 x) { return EACH_LANE(vf64, __builtin_log1p(x[lane])); }
INLINE vf64 sin_f64(vf64 x) { return EACH_LANE(vf64, __builtin_sin(x[lane])); }
INLINE vf64 cos_f64(vf64 x) { return EACH_LANE(vf64, __builtin_cos(x[lane])); }
INLINE vf64 tanh_f64(vf64 x) { return EACH_LANE(vf64, __builtin_tanh(x[lane])); }
INLINE vf64 erf_f64(vf64 x) { return EACH_LANE(vf64, __builtin_erf(x[lane])); }
INLINE vf64 pow_f64(vf64 a, vf64 b) { return EACH_LANE(vf64, __builtin_pow(a[lane], b[lane])); }

INLINE vf64 normal_cdf_f64(vf64 x) {
  return EACH_LANE(vf64, 0.5 * __builtin_erfc(x[lane] * -0.7071067811865476));
}
