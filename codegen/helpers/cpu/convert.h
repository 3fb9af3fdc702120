// Conversions among the types that kernels compute in. A float becomes an integer by truncating and
// saturating, and NaN becomes 0.

INLINE vbool bool_from_i32(vi32 x) { return ne_i32(x, splat_i32(0)); }
INLINE vbool bool_from_i64(vi64 x) { return ne_i64(x, splat_i64(0)); }
INLINE vbool bool_from_f32(vf32 x) { return ne_f32(x, splat_f32(0)); }
INLINE vbool bool_from_f64(vf64 x) { return ne_f64(x, splat_f64(0)); }

INLINE vi32 i32_from_bool(vbool x) {
#if LANES == 16
  return select_i32(x, splat_i32(1), splat_i32(0));
#else
  return x & 1;
#endif
}

INLINE vi64 i64_from_bool(vbool x) { return i64_from_i32(i32_from_bool(x)); }
INLINE vf32 f32_from_bool(vbool x) { return select_f32(x, splat_f32(1), splat_f32(0)); }
INLINE vf64 f64_from_bool(vbool x) { return f64_from_i32(i32_from_bool(x)); }

// Compilers convert best between vectors of as many lanes. Such a vector of 64-bit lanes is taken
// apart at once.
#define WHOLE(Vector)                                                                              \
  union {                                                                                          \
    Vector halves;                                                                                 \
    __typeof__(((Vector *)0)->low[0]) __attribute__((vector_size(8 * LANES))) whole;               \
  }
#define WIDEN(Vector, x)                                                                           \
  __extension__({                                                                                  \
    WHOLE(Vector) wide_;                                                                           \
    wide_.whole = __builtin_convertvector(x, __typeof__(wide_.whole));                             \
    (Vector){wide_.halves.low, wide_.halves.high};                                                 \
  })
#define NARROW(Vector, x)                                                                          \
  __builtin_convertvector(((WHOLE(vf64)){{(x).low, (x).high}}).whole, Vector)

INLINE vi64 i64_from_i32(vi32 x) { return WIDEN(vi64, x); }
INLINE vf32 f32_from_i32(vi32 x) { return __builtin_convertvector(x, vf32); }
INLINE vf64 f64_from_i32(vi32 x) { return WIDEN(vf64, x); }
INLINE vi32 i32_from_i64(vi64 x) { return unzip_even_i32((vi32)x.low, (vi32)x.high); }
INLINE vf64 f64_from_f32(vf32 x) { return WIDEN(vf64, x); }
INLINE vf32 f32_from_f64(vf64 x) { return NARROW(vf32, x); }

// Only AVX-512 converts an i64 in one instruction. Most fit in an i32, which gives the same result.
INLINE vf32 f32_from_i64(vi64 x) {
#if LANES == 8
  vi32 low = i32_from_i64(x), high = unzip_odd_i32((vi32)x.low, (vi32)x.high);
  if (__builtin_expect(!any_lane(ne_i32(high, low >> 31)), 1)) return f32_from_i32(low);
#endif
  return __builtin_convertvector(((WHOLE(vi64)){{x.low, x.high}}).whole, vf32);
}

// Without that instruction, each 32 bits become the low bits of an f64, and their sum rounds once.
INLINE half_f64 real_of_half(half_i64 x) {
#if LANES == 8
  half_f64 high = (half_f64)((half_u64)x >> 32 ^ 0x4530000080000000);
  return high - (0x1p84 + 0x1p63 + 0x1p52) + (half_f64)((x & 0xffffffff) | 0x4330000000000000);
#else
  return __builtin_convertvector(x, half_f64);
#endif
}

// Truncates an x that is under 2^63 in size.
INLINE half_i64 integer_of_half(half_f64 x) {
#if LANES == 8
  half_f64 whole = trunc_half(x), high = floor_half(whole * 0x1p-32), low = whole - high * 0x1p32;
  return (half_i64)((half_u64)(high + 0x1.8p52) << 32 | ((half_u64)(low + 0x1p52) & 0xffffffff));
#else
  return __builtin_convertvector(x, half_i64);
#endif
}

INLINE vf64 f64_from_i64(vi64 x) { return BY_HALVES(vf64, real_of_half, x); }

INLINE vi32 i32_from_f32(vf32 x) {
  vf32 limit = splat_f32(0x1p31f), safe = select_f32(lt_f32(abs_f32(x), limit), x, splat_f32(0));
  vi32 largest = splat_i32(0x7fffffff), whole = __builtin_convertvector(safe, vi32);
  return select_i32(le_f32(limit, x), largest, select_i32(le_f32(x, -limit), ~largest, whole));
}

INLINE half_f64 within_i32_half(half_f64 x) {
  return clamp_half(select_half(x == x, x, splat_half(0)), -0x1p31, 0x1p31 - 1);
}

INLINE vi32 i32_from_f64(vf64 x) {
  x = BY_HALVES(vf64, within_i32_half, x);
  return NARROW(vi32, x);
}

INLINE half_i64 saturate_half(half_f64 x) {
  half_i64 whole = integer_of_half(select_half(abs_half(x) < 0x1p63, x, splat_half(0)));
  half_i64 above = x >= 0x1p63, below = x <= -0x1p63;
  return whole | (above & 0x7fffffffffffffff) | (below & ~0x7fffffffffffffff);
}

INLINE vi64 i64_from_f64(vf64 x) { return BY_HALVES(vi64, saturate_half, x); }
INLINE vi64 i64_from_f32(vf32 x) { return i64_from_f64(f64_from_f32(x)); }

INLINE vi32 truncate_between(vf32 x, float low, float high) {
  return __builtin_convertvector(select_f32(isnan_f32(x), splat_f32(0), between(x, low, high)),
                                 vi32);
}

INLINE vi32 i8_from_f32(vf32 x) { return truncate_between(x, -128, 127); }
INLINE vi32 u8_from_f32(vf32 x) { return truncate_between(x, 0, 255); }
INLINE vi32 i16_from_f32(vf32 x) { return truncate_between(x, -32768, 32767); }
INLINE vi32 i8_from_f64(vf64 x) { return i8_from_f32(f32_from_f64(trunc_f64(x))); }
INLINE vi32 u8_from_f64(vf64 x) { return u8_from_f32(f32_from_f64(trunc_f64(x))); }
INLINE vi32 i16_from_f64(vf64 x) { return i16_from_f32(f32_from_f64(trunc_f64(x))); }
INLINE vi32 wrap_i8(vi32 x) { return (vi32)((vu32)x << 24) >> 24; }
INLINE vi32 wrap_u8(vi32 x) { return x & 0xff; }
INLINE vi32 wrap_i16(vi32 x) { return (vi32)((vu32)x << 16) >> 16; }
