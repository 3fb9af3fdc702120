// The f32 operations whose results are exact or correctly rounded.

INLINE vf32 abs_f32(vf32 x) { return (vf32)((vu32)x & 0x7fffffff); }
INLINE vbool isnan_f32(vf32 x) { return ne_f32(x, x); }
INLINE vbool isinf_f32(vf32 x) { return eq_f32(abs_f32(x), splat_f32(__builtin_inff())); }

// A `magnitude` whose sign bit is clear, with the sign of x.
INLINE vf32 signed_like(vf32 magnitude, vf32 x) {
  return (vf32)((vu32)magnitude | ((vu32)x & 0x80000000));
}

INLINE vf32 copysign_f32(vf32 a, vf32 b) { return signed_like(abs_f32(a), b); }

INLINE vf32 sign_f32(vf32 x) {
  return select_f32(lt_f32(splat_f32(0), abs_f32(x)), signed_like(splat_f32(1), x), splat_f32(0));
}

// One instruction on x86. A NaN in x is kept.
INLINE vf32 at_least(vf32 x, vf32 limit) {
#if LANES == 16 && !defined __clang__
  return __builtin_ia32_maxps512_mask(limit, x, x, 0xffff, 4);
#elif LANES == 8
  return __builtin_ia32_maxps256(limit, x);
#else
  return select_f32(lt_f32(x, limit), limit, x);
#endif
}

// One instruction on x86. A NaN in x is kept.
INLINE vf32 at_most(vf32 x, vf32 limit) {
#if LANES == 16 && !defined __clang__
  return __builtin_ia32_minps512_mask(limit, x, x, 0xffff, 4);
#elif LANES == 8
  return __builtin_ia32_minps256(limit, x);
#else
  return select_f32(lt_f32(limit, x), limit, x);
#endif
}

INLINE vf32 between(vf32 x, float low, float high) {
  return at_most(at_least(x, splat_f32(low)), splat_f32(high));
}

// The test for NaN folds away when b is a constant.
INLINE vf32 maximum_f32(vf32 a, vf32 b) { return select_f32(isnan_f32(b), b, at_least(a, b)); }
INLINE vf32 minimum_f32(vf32 a, vf32 b) { return select_f32(isnan_f32(b), b, at_most(a, b)); }

INLINE vf32 fma_f32(vf32 a, vf32 b, vf32 c) {
#if LANES == 16
  return __builtin_ia32_vfmaddps512_mask(a, b, c, 0xffff, 4);
#elif LANES == 8
  return __builtin_ia32_vfmaddps256(a, b, c);
#elif defined __aarch64__
  __asm__("fmla %0.4s, %1.4s, %2.4s" : "+w"(c) : "w"(a), "w"(b));
  return c;
#else // The product is exact in f64. The sum rounds twice, which costs at most 2^-29 ulp.
  return f32_from_f64(add_f64(mul_f64(f64_from_f32(a), f64_from_f32(b)), f64_from_f32(c)));
#endif
}

// a * b + c, for a constant c: one step of Horner's rule.
INLINE vf32 horner(vf32 a, vf32 b, float c) { return fma_f32(a, b, splat_f32(c)); }

INLINE vf32 sqrt_f32(vf32 x) {
#if LANES == 16 && defined __clang__
  return __builtin_ia32_sqrtps512(x, 4);
#elif LANES == 16
  return __builtin_ia32_sqrtps512_mask(x, x, 0xffff, 4);
#elif LANES == 8
  return __builtin_ia32_sqrtps256(x);
#elif defined __aarch64__
  __asm__("fsqrt %0.4s, %0.4s" : "+w"(x));
  return x;
#else
  return EACH_LANE(vf32, __builtin_sqrtf(x[lane]));
#endif
}

// The divider works beside the other units, and a refined estimate with its special cases would
// take longer. So there are no cheaper forms of these.
INLINE vf32 quotient_f32(vf32 a, vf32 b) { return a / b; }
INLINE vf32 rsqrt_f32(vf32 x) { return 1.0f / sqrt_f32(x); }
INLINE vf32 reciprocal_for_f32(vf32 divisor) { return 1.0f / divisor; }

INLINE vf32 divide_by_f32(vf32 x, vf32 divisor, vf32 reciprocal) {
  (void)reciprocal; // Correcting x * reciprocal takes longer than dividing.
  return x / divisor;
}

// x86 names a direction of rounding by a number.
#if LANES == 16
#define INTEGRAL_F32(x, function, number) __builtin_ia32_rndscaleps_mask(x, number, x, 0xffff, 4)
#elif LANES == 8
#define INTEGRAL_F32(x, function, number) __builtin_ia32_roundps256(x, number)
#else
#define INTEGRAL_F32(x, function, number) EACH_LANE(vf32, function((x)[lane]))
#endif

INLINE vf32 round_f32(vf32 x) { return INTEGRAL_F32(x, __builtin_rintf, 8); }
INLINE vf32 floor_f32(vf32 x) { return INTEGRAL_F32(x, __builtin_floorf, 9); }
INLINE vf32 ceil_f32(vf32 x) { return INTEGRAL_F32(x, __builtin_ceilf, 10); }
INLINE vf32 trunc_f32(vf32 x) { return INTEGRAL_F32(x, __builtin_truncf, 11); }

// C's fmod. It is exact while the quotient is small enough to be off by at most one.
INLINE vf32 fmod_f32(vf32 a, vf32 b) {
  vf32 dividend = abs_f32(a), divisor = abs_f32(b), times = trunc_f32(dividend / divisor);
  vf32 rest = fma_f32(-times, divisor, dividend);
  // A divisor of 0, which the lanes past the end of a row have, gives its NaN here.
  vbool inexact = and_bool(le_f32(splat_f32(0x1p23f), times), ne_f32(divisor, splat_f32(0)));
  if (any_lane(or_bool(inexact, isinf_f32(divisor))))
    return EACH_LANE(vf32, __builtin_fmodf(a[lane], b[lane]));
  return signed_like(select_f32(lt_f32(rest, splat_f32(0)), rest + divisor, rest), a);
}

// Whether flooring, rather than truncating, takes one more b.
INLINE vbool overshoots_f32(vf32 rest, vf32 b) {
  vf32 zero = splat_f32(0);
  return and_bool(ne_f32(rest, zero), xor_bool(lt_f32(rest, zero), lt_f32(b, zero)));
}

INLINE vf32 mod_f32(vf32 a, vf32 b) {
  vf32 rest = fmod_f32(a, b);
  return select_f32(overshoots_f32(rest, b), rest + b, rest);
}

// Python's algorithm: floor(a / b) is wrong where the quotient rounds up to an integer.
INLINE vf32 floordiv_f32(vf32 a, vf32 b) {
  vf32 zero = splat_f32(0), rest = fmod_f32(a, b);
  vf32 times = (a - rest) / b - f32_from_bool(overshoots_f32(rest, b)), whole = floor_f32(times);
  whole += f32_from_bool(lt_f32(splat_f32(0.5f), times - whole));
  whole = select_f32(eq_f32(times, zero), signed_like(zero, a / b), whole);
  return select_f32(eq_f32(b, zero), a / b, whole);
}
