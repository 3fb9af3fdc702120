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

INLINE vi64 i64_from_i32(vi32 x) { return __builtin_convertvector(x, vi64); }
INLINE vf32 f32_from_i32(vi32 x) { return __builtin_convertvector(x, vf32); }
INLINE vf64 f64_from_i32(vi32 x) { return __builtin_convertvector(x, vf64); }
INLINE vi32 i32_from_i64(vi64 x) { return unzip_even_i32((vi32)low_half(x), (vi32)high_half(x)); }
INLINE vf64 f64_from_f32(vf32 x) { return __builtin_convertvector(x, vf64); }
INLINE vf32 f32_from_f64(vf64 x) { return __builtin_convertvector(x, vf32); }

// Only AVX-512 converts an i64 in one instruction. Most fit in an i32, which gives the same result.
INLINE vf32 f32_from_i64(vi64 x) {
#if LANES == 8
  vi32 low = i32_from_i64(x), high = unzip_odd_i32((vi32)low_half(x), (vi32)high_half(x));
  if (__builtin_expect(!any_lane(ne_i32(high, low >> 31)), 1)) return f32_from_i32(low);
#endif
  return __builtin_convertvector(x, vf32);
}

INLINE vf64 f64_from_i64(vi64 x) { return __builtin_convertvector(x, vf64); }

INLINE vi32 i32_from_f32(vf32 x) {
  vf32 limit = splat_f32(0x1p31f), safe = select_f32(lt_f32(abs_f32(x), limit), x, splat_f32(0));
  vi32 largest = splat_i32(0x7fffffff), whole = __builtin_convertvector(safe, vi32);
  return select_i32(le_f32(limit, x), largest, select_i32(le_f32(x, -limit), ~largest, whole));
}

INLINE vi32 i32_from_f64(vf64 x) {
  vf64 limit = splat_f64(0x1p31), safe = select_f64(lt_f64(abs_f64(x), limit), x, splat_f64(0));
  vi32 largest = splat_i32(0x7fffffff), whole = __builtin_convertvector(safe, vi32);
  return select_i32(le_f64(limit, x), largest, select_i32(le_f64(x, -limit), ~largest, whole));
}

INLINE vi64 i64_from_f64(vf64 x) {
  vf64 limit = splat_f64(0x1p63), safe = select_f64(lt_f64(abs_f64(x), limit), x, splat_f64(0));
  vi64 largest = splat_i64(0x7fffffffffffffff), whole = __builtin_convertvector(safe, vi64);
  return select_i64(le_f64(limit, x), largest, select_i64(le_f64(x, -limit), ~largest, whole));
}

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
