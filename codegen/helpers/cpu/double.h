// The f64 operations, other than those of double_functions.h.

INLINE half_f64 low_f64(vf64 x) { return (half_f64)low_half((vi64)x); }
INLINE half_f64 high_f64(vf64 x) { return (half_f64)high_half((vi64)x); }

INLINE vf64 join_f64(half_f64 low, half_f64 high) {
  return (vf64)join_halves((half_i64)low, (half_i64)high);
}

INLINE vf64 abs_f64(vf64 x) { return (vf64)((vi64)x & splat_i64(0x7fffffffffffffff)); }
INLINE vbool isnan_f64(vf64 x) { return ne_f64(x, x); }
INLINE vbool isinf_f64(vf64 x) { return eq_f64(abs_f64(x), splat_f64(__builtin_inf())); }

INLINE vf64 copysign_f64(vf64 a, vf64 b) {
  return (vf64)((vi64)abs_f64(a) | ((vi64)b & (vi64)splat_f64(-0.0)));
}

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

INLINE vf64 fmod_f64(vf64 a, vf64 b) { return EACH_LANE(vf64, __builtin_fmod(a[lane], b[lane])); }
INLINE vf64 mod_f64(vf64 a, vf64 b) { return EACH_LANE(vf64, mod_double(a[lane], b[lane])); }
INLINE vf64 floordiv_f64(vf64 a, vf64 b) {
  return EACH_LANE(vf64, floordiv_double(a[lane], b[lane]));
}
