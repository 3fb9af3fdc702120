// Plain C for the AVX-512 builtins that the helpers use, after Intel's descriptions of the
// instructions, so that the 16-lane path runs on any x86 host. It is included before a kernel.
#pragma GCC diagnostic ignored "-Wpsabi"

#define __AVX512F__ 1
#define __AVX512DQ__ 1
#define __AVX512BW__ 1
#define __AVX512VL__ 1

#define JOIN_MASKS(low, high) ((unsigned short)((low) | (high) << 8))

#define MODEL_LANES(vector) (int)(sizeof(vector) / sizeof((vector)[0]))

// Lane `i_` is `value` where the mask has its bit, and otherwise that of `kept`.
#define MODEL(kept, mask, value)                                                                   \
  ({                                                                                               \
    __auto_type result_ = kept;                                                                    \
    for (int i_ = 0; i_ < MODEL_LANES(result_); i_++)                                              \
      if ((mask) >> i_ & 1) result_[i_] = value;                                                   \
    result_;                                                                                       \
  })

#define MODEL_COMPARE(a, b, number, mask)                                                          \
  ({                                                                                               \
    __auto_type a_ = a;                                                                            \
    __auto_type b_ = b;                                                                            \
    int bits_ = 0;                                                                                 \
    for (int i_ = 0; i_ < MODEL_LANES(a_); i_++) {                                                 \
      int holds_[] = {[0] = a_[i_] == b_[i_],                                                      \
                      [1] = a_[i_] < b_[i_],                                                       \
                      [2] = a_[i_] <= b_[i_],                                                      \
                      [3] = a_[i_] != a_[i_] || b_[i_] != b_[i_],                                  \
                      [4] = a_[i_] != b_[i_]};                                                     \
      bits_ |= holds_[number] << i_;                                                               \
    }                                                                                              \
    (unsigned short)(bits_ & (mask));                                                              \
  })

#define MODEL_STORE(Element, to, x, mask)                                                          \
  for (int i_ = 0; i_ < MODEL_LANES(x); i_++)                                                      \
    if ((mask) >> i_ & 1) ((Element *)(to))[i_] = (x)[i_]

static inline double model_round(double x, int number) {
  return (double[]){__builtin_rint(x), __builtin_floor(x), __builtin_ceil(x),
                    __builtin_trunc(x)}[number & 3];
}

// x * 2^floor(n), rounded once. The helpers give it no infinite n, which has special cases.
static inline double model_scale(double x, double n) {
  if (__builtin_isinf(n)) __builtin_trap();
  return n != n ? n : __builtin_ldexp(x, (int)__builtin_floor(n));
}

static inline float model_widen(unsigned short bits) {
  int exponent = bits >> 10 & 31, fraction = bits & 1023;
  float x = __builtin_ldexpf(exponent ? fraction + 1024 : fraction * 2, exponent - 25);
  if (exponent == 31) x = fraction ? __builtin_nanf("") : __builtin_inff();
  return bits >> 15 ? -x : x;
}

static inline short model_narrow(float x) {
  float size = __builtin_fabsf(x);
  if (!(size < 65520)) return x != x ? 0x7e00 : x < 0 ? 0xfc00 : 0x7c00;
  int exponent = size < 0x1p-14f ? -14 : __builtin_ilogbf(size);
  int significand = __builtin_rintf(__builtin_ldexpf(size, 10 - exponent));
  return (__builtin_signbit(x) ? 0x8000 : 0) + ((exponent + 14) << 10) + significand;
}

#define __builtin_ia32_cmpps512_mask(a, b, number, mask, ...) MODEL_COMPARE(a, b, number, mask)
#define __builtin_ia32_cmppd512_mask(a, b, number, mask, ...) MODEL_COMPARE(a, b, number, mask)
#define __builtin_ia32_cmpd512_mask(a, b, number, mask, ...) MODEL_COMPARE(a, b, number, mask)
#define __builtin_ia32_cmpq512_mask(a, b, number, mask, ...) MODEL_COMPARE(a, b, number, mask)
#define __builtin_ia32_blendmd_512_mask(a, b, mask) MODEL(a, mask, (b)[i_])
#define __builtin_ia32_blendmq_512_mask(a, b, mask) MODEL(a, mask, (b)[i_])
#define __builtin_ia32_selectd_512(mask, a, b) MODEL(b, mask, (a)[i_])
#define __builtin_ia32_selectq_512(mask, a, b) MODEL(b, mask, (a)[i_])
#define __builtin_ia32_maxps512_mask(a, b, kept, mask, _)                                          \
  MODEL(kept, mask, (a)[i_] > (b)[i_] ? (a)[i_] : (b)[i_])
#define __builtin_ia32_minps512_mask(a, b, kept, mask, _)                                          \
  MODEL(kept, mask, (a)[i_] < (b)[i_] ? (a)[i_] : (b)[i_])
#define __builtin_ia32_vfmaddps512_mask(a, b, c, mask, _)                                          \
  MODEL(a, mask, __builtin_fmaf((a)[i_], (b)[i_], (c)[i_]))
#define __builtin_ia32_sqrtps512(x, _) MODEL(x, -1, __builtin_sqrtf((x)[i_]))
#define __builtin_ia32_sqrtps512_mask(x, kept, mask, _) MODEL(kept, mask, __builtin_sqrtf((x)[i_]))
#define __builtin_ia32_rndscaleps_mask(x, number, kept, mask, _)                                   \
  MODEL(kept, mask, model_round((x)[i_], number))
#define __builtin_ia32_vfmaddpd512_mask(a, b, c, mask, _)                                          \
  MODEL(a, mask, __builtin_fma((a)[i_], (b)[i_], (c)[i_]))
#define __builtin_ia32_sqrtpd512(x, _) MODEL(x, -1, __builtin_sqrt((x)[i_]))
#define __builtin_ia32_sqrtpd512_mask(x, kept, mask, _) MODEL(kept, mask, __builtin_sqrt((x)[i_]))
#define __builtin_ia32_rndscalepd_mask(x, number, kept, mask, _)                                   \
  MODEL(kept, mask, model_round((x)[i_], number))
#define __builtin_ia32_pmovzxbd512_mask(x, kept, mask) MODEL(kept, mask, (unsigned char)(x)[i_])
#define __builtin_ia32_pmovsxbd512_mask(x, kept, mask) MODEL(kept, mask, (signed char)(x)[i_])
#define __builtin_ia32_pmovzxwd512_mask(x, kept, mask) MODEL(kept, mask, (unsigned short)(x)[i_])
#define __builtin_ia32_pmovdb512_mask(x, kept, mask) MODEL(kept, mask, (char)(x)[i_])
#define __builtin_ia32_pmovsxbw256(x) MODEL((vi16){0}, -1, (signed char)(x)[i_])
#define __builtin_ia32_vcvtps2ph512_mask(x, _, kept, mask) MODEL(kept, mask, model_narrow((x)[i_]))
#define __builtin_ia32_vcvtph2ps512_mask(x, kept, mask, _) MODEL(kept, mask, model_widen((x)[i_]))
#define __builtin_ia32_paddd512_mask(a, b, kept, mask)                                             \
  MODEL(kept, mask, (int)((unsigned)(a)[i_] + (unsigned)(b)[i_]))
#define __builtin_ia32_ptestmd512(a, b, mask) MODEL_COMPARE((a) & (b), (vi32){0}, 4, mask)
#define __builtin_ia32_pmuludq512_mask(a, b, kept, mask)                                           \
  MODEL(kept, mask, 1ull * (unsigned)(a)[2 * i_] * (unsigned)(b)[2 * i_])
#define __builtin_ia32_pmuludq512(a, b) __builtin_ia32_pmuludq512_mask(a, b, (half_i64){0}, -1)
#define __builtin_ia32_loaddquqi128_mask(from, kept, mask)                                         \
  MODEL(kept, mask, ((const char *)(from))[i_])
#define __builtin_ia32_storedquqi128_mask(to, x, mask) MODEL_STORE(char, to, x, mask)
#define __builtin_ia32_loaddquhi256_mask(from, kept, mask)                                         \
  MODEL(kept, mask, ((const short *)(from))[i_])
#define __builtin_ia32_storedquhi256_mask(to, x, mask) MODEL_STORE(short, to, x, mask)
#define __builtin_ia32_loaddqusi512_mask(from, kept, mask)                                         \
  MODEL(kept, mask, ((const int *)(from))[i_])
#define __builtin_ia32_storedqusi512_mask(to, x, mask) MODEL_STORE(int, to, x, mask)
#define __builtin_ia32_loaddqudi512_mask(from, kept, mask) MODEL(kept, mask, (from)[i_])
#define __builtin_ia32_storedqudi512_mask(to, x, mask) MODEL_STORE(long long, to, x, mask)
#define __builtin_ia32_maxpd512_mask(a, b, kept, mask, _)                                          \
  __builtin_ia32_maxps512_mask(a, b, kept, mask, _)
#define __builtin_ia32_minpd512_mask(a, b, kept, mask, _)                                          \
  __builtin_ia32_minps512_mask(a, b, kept, mask, _)
#define __builtin_ia32_scalefps512_mask(x, n, kept, mask, _)                                       \
  MODEL(kept, mask, (float)model_scale((x)[i_], (n)[i_]))
#define __builtin_ia32_scalefpd512_mask(x, n, kept, mask, _)                                       \
  MODEL(kept, mask, model_scale((x)[i_], (n)[i_]))
#define __builtin_ia32_movntdq512(to, x)                                                           \
  ((__UINTPTR_TYPE__)(to) % sizeof(x)                                                              \
       ? __builtin_trap()                                                                          \
       : (void)__builtin_memcpy(to, (__typeof__(x)[]){x}, sizeof(x)))
#define __builtin_ia32_movntdq256(to, x) __builtin_ia32_movntdq512(to, x)
#define __builtin_ia32_inserti32x4_mask(x, block, place, kept, mask)                               \
  MODEL(kept, mask, i_ / 4 == (place) ? (block)[i_ % 4] : (x)[i_])
#define __builtin_ia32_si512_si(block)                                                             \
  MODEL(-1 - (int __attribute__((vector_size(64)))){0}, 0xf, (block)[i_ % 4])
