// The f32 operations that are exact, and divisions and roots.

DEVICE float abs_f32(float x) { return fabsf(x); }
DEVICE float floor_f32(float x) { return floorf(x); }
DEVICE float ceil_f32(float x) { return ceilf(x); }
DEVICE float round_f32(float x) { return rintf(x); }
DEVICE float trunc_f32(float x) { return truncf(x); }
DEVICE float sqrt_f32(float x) { return __fsqrt_rn(x); }
DEVICE float sign_f32(float x) { return x > 0 ? 1.0f : x < 0 ? -1.0f : 0.0f; }
DEVICE float copysign_f32(float a, float b) { return copysignf(a, b); }
DEVICE float fmod_f32(float a, float b) { return fmodf(a, b); }
DEVICE float fma_f32(float a, float b, float c) { return fmaf(a, b, c); }
DEVICE bool isnan_f32(float x) { return x != x; }
DEVICE bool isinf_f32(float x) { return fabsf(x) > 3.4028235e38f; }

DEVICE float mod_f32(float a, float b) {
  float rest = fmodf(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

// Python's algorithm: floor(a / b) is wrong where the quotient rounds up to an integer.
DEVICE float floordiv_f32(float a, float b) {
  if (b == 0) return a / b;
  float rest = fmodf(a, b), times = (a - rest) / b;
  if (rest != 0 && (rest < 0) != (b < 0)) times -= 1;
  if (times == 0) return copysignf(0.0f, a / b);
  float whole = floorf(times);
  return times - whole > 0.5f ? whole + 1 : whole;
}

DEVICE float maximum_f32(float a, float b) {
#if __CUDA_ARCH__ >= 800
  asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
#else
  return a != a || b != b ? a + b : fmaxf(a, b);
#endif
}

DEVICE float minimum_f32(float a, float b) {
#if __CUDA_ARCH__ >= 800
  asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
#else
  return a != a || b != b ? a + b : fminf(a, b);
#endif
}

// Within 2^-22.9.
DEVICE float rsqrt_f32(float x) {
  asm("rsqrt.approx.f32 %0, %0;" : "+f"(x));
  return x;
}

DEVICE float sqrt_fast(float x) {
  asm("sqrt.approx.f32 %0, %0;" : "+f"(x));
  return x;
}

// Within 2 ulp, over the whole range.
DEVICE float quotient_f32(float a, float b) {
  asm("div.full.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}

// div.approx would be shorter, but gives 0 for any divisor over 2^126.
DEVICE float div_fast(float a, float b) { return quotient_f32(a, b); }

// One instruction, within 1 ulp. Subnormal numbers count as 0.
DEVICE float reciprocal_unit(float x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

// NaN for a divisor so small or large that divide_by_f32 could lose bits to underflow.
DEVICE float reciprocal_for_f32(float divisor) {
  bool moderate = fabsf(divisor) > 1e-9f && fabsf(divisor) < 1e30f;
  return moderate ? __frcp_rn(divisor) : __uint_as_float(0x7fc00000);
}

// With a correctly rounded reciprocal, one correction by the exact remainder gives the correctly
// rounded quotient, unless something overflows or underflows.
DEVICE float quick_quotient(float x, float divisor, float reciprocal) {
  float estimate = x * reciprocal;
  return fmaf(-fmaf(estimate, divisor, -x), reciprocal, estimate);
}

// Overflow gives NaN, so one comparison finds both. Zeros are common, and keep their sign if the
// divisor is positive.
DEVICE bool quick_quotient_holds(float quotient, float x, float reciprocal) {
  return (fabsf(quotient) > 1e-21f) | ((x == 0) & (reciprocal > 0));
}

DEVICE float divide_by_f32(float x, float divisor, float reciprocal) {
  float quotient = quick_quotient(x, divisor, reciprocal);
  return __builtin_expect(quick_quotient_holds(quotient, x, reciprocal), 1) ? quotient
                                                                            : x / divisor;
}
