// Comparisons, and choosing between lanes. A vbool is a bit mask with AVX-512 and a vector without.

INLINE vbool and_bool(vbool a, vbool b) { return a & b; }
INLINE vbool or_bool(vbool a, vbool b) { return a | b; }
INLINE vbool xor_bool(vbool a, vbool b) { return a ^ b; }
INLINE vbool not_bool(vbool a) { return (vbool)~a; }
INLINE vbool select_bool(vbool c, vbool a, vbool b) { return (vbool)((c & a) | (~c & b)); }

// Bit i is lane i.
INLINE unsigned lane_bits(vbool mask) {
#if LANES == 16
  return mask;
#elif LANES == 8
  return __builtin_ia32_movmskps256((vf32)mask);
#else
  return (mask[0] & 1) | (mask[1] & 2) | (mask[2] & 4) | (mask[3] & 8);
#endif
}

INLINE int any_lane(vbool mask) { return lane_bits(mask) != 0; }

INLINE vbool first_lanes(int count) {
#if LANES == 16
  return (vbool)((1u << count) - 1);
#else
  return lane_numbers() < count;
#endif
}

// AVX-512 names a comparison by a number. The 4 asks for the current rounding mode.
#if LANES == 16
#define COMPARE_F32(a, op, b, number) __builtin_ia32_cmpps512_mask(a, b, number, 0xffff, 4)
#define COMPARE_I32(a, op, b, number) __builtin_ia32_cmpd512_mask(a, b, number, 0xffff)
#else
#define COMPARE_F32(a, op, b, number) ((a)op(b))
#define COMPARE_I32(a, op, b, number) ((a)op(b))
#endif

#if LANES == 16
#define COMPARE_HALF_F64(a, op, b, number) __builtin_ia32_cmppd512_mask(a, b, number, 0xff, 4)
#define COMPARE_HALF_I64(a, op, b, number) __builtin_ia32_cmpq512_mask(a, b, number, 0xff)
#ifndef JOIN_MASKS
// Given low | high << 8, GCC 12 may spill 8 bits of a mask and then reload 16.
#define JOIN_MASKS(low, high)                                                                      \
  __extension__({                                                                                  \
    vbool joined_;                                                                                 \
    __asm__("kunpckbw %2, %1, %0" : "=k"(joined_) : "k"(high), "k"(low));                          \
    joined_;                                                                                       \
  })
#endif
#else
#define COMPARE_HALF_F64(a, op, b, number) ((a)op(b))
#define COMPARE_HALF_I64(a, op, b, number) ((a)op(b))
#define JOIN_MASKS(low, high) unzip_even_i32((vi32)(low), (vi32)(high))
#endif

#define COMPARE_F64(a, op, b, number)                                                              \
  JOIN_MASKS(COMPARE_HALF_F64((a).low, op, (b).low, number),                                       \
             COMPARE_HALF_F64((a).high, op, (b).high, number))

#define COMPARE_I64(a, op, b, number)                                                              \
  JOIN_MASKS(COMPARE_HALF_I64((a).low, op, (b).low, number),                                       \
             COMPARE_HALF_I64((a).high, op, (b).high, number))

INLINE vbool eq_f32(vf32 a, vf32 b) { return COMPARE_F32(a, ==, b, 0); }
INLINE vbool lt_f32(vf32 a, vf32 b) { return COMPARE_F32(a, <, b, 1); }
INLINE vbool le_f32(vf32 a, vf32 b) { return COMPARE_F32(a, <=, b, 2); }
INLINE vbool ne_f32(vf32 a, vf32 b) { return COMPARE_F32(a, !=, b, 4); }

INLINE vbool eq_f64(vf64 a, vf64 b) { return COMPARE_F64(a, ==, b, 0); }
INLINE vbool lt_f64(vf64 a, vf64 b) { return COMPARE_F64(a, <, b, 1); }
INLINE vbool le_f64(vf64 a, vf64 b) { return COMPARE_F64(a, <=, b, 2); }
INLINE vbool ne_f64(vf64 a, vf64 b) { return COMPARE_F64(a, !=, b, 4); }

INLINE vbool eq_i32(vi32 a, vi32 b) { return COMPARE_I32(a, ==, b, 0); }
INLINE vbool lt_i32(vi32 a, vi32 b) { return COMPARE_I32(a, <, b, 1); }
INLINE vbool le_i32(vi32 a, vi32 b) { return COMPARE_I32(a, <=, b, 2); }
INLINE vbool ne_i32(vi32 a, vi32 b) { return COMPARE_I32(a, !=, b, 4); }

INLINE vbool eq_i64(vi64 a, vi64 b) { return COMPARE_I64(a, ==, b, 0); }
INLINE vbool lt_i64(vi64 a, vi64 b) { return COMPARE_I64(a, <, b, 1); }
INLINE vbool le_i64(vi64 a, vi64 b) { return COMPARE_I64(a, <=, b, 2); }
INLINE vbool ne_i64(vi64 a, vi64 b) { return COMPARE_I64(a, !=, b, 4); }

// Clang merges a choice between x and a bitwise function of x into one masked vpternlog, and may
// give that the wrong truth table. So one side of each choice is hidden from it, unless the mask is
// a constant, where the choice folds away.
INLINE vi32 select_i32(vbool c, vi32 a, vi32 b) {
#if LANES == 16 && defined __clang__
  return __builtin_ia32_selectd_512(c, __builtin_constant_p(c) ? a : (vi32)opaque((vf32)a), b);
#elif LANES == 16
  return __builtin_ia32_blendmd_512_mask(b, a, c);
#elif LANES == 8
  return (vi32)__builtin_ia32_blendvps256((vf32)b, (vf32)a, (vf32)c);
#else
  return (c & a) | (~c & b);
#endif
}

INLINE vf32 select_f32(vbool c, vf32 a, vf32 b) { return (vf32)select_i32(c, (vi32)a, (vi32)b); }

// A comparison of halves gives a mask of their own width, which spares going through a vbool.
INLINE half_f64 select_half(half_i64 c, half_f64 a, half_f64 b) {
#if LANES == 8
  return __builtin_ia32_blendvpd256(b, a, (half_f64)c);
#elif LANES == 16 && defined __clang__
  return (half_f64)((c & (half_i64)opaque((vf32)a)) | (~c & (half_i64)b));
#else
  return (half_f64)((c & (half_i64)a) | (~c & (half_i64)b));
#endif
}

// Of such a mask.
INLINE int any_half_lane(half_i64 c) {
#if LANES == 16
  return any_lane(bool_from_i32((vi32)c));
#else
  return any_lane((vi32)c);
#endif
}

#if LANES < 16
INLINE vi64 wide_mask(vbool c) {
  return (vi64){(half_i64)zip_low_i32(c, c), (half_i64)zip_high_i32(c, c)};
}
#endif

INLINE vi64 select_i64(vbool c, vi64 a, vi64 b) {
#if LANES == 16 && defined __clang__
  if (!__builtin_constant_p(c))
    a = (vi64){(half_i64)opaque((vf32)a.low), (half_i64)opaque((vf32)a.high)};
  return (vi64){__builtin_ia32_selectq_512(c & 0xff, a.low, b.low),
                __builtin_ia32_selectq_512(c >> 8, a.high, b.high)};
#elif LANES == 16
  return (vi64){__builtin_ia32_blendmq_512_mask(b.low, a.low, c & 0xff),
                __builtin_ia32_blendmq_512_mask(b.high, a.high, c >> 8)};
#else
  vi64 wide = wide_mask(c);
  return (vi64){(half_i64)select_i32((vi32)wide.low, (vi32)a.low, (vi32)b.low),
                (half_i64)select_i32((vi32)wide.high, (vi32)a.high, (vi32)b.high)};
#endif
}

INLINE vf64 select_f64(vbool c, vf64 a, vf64 b) {
  return f64_of_bits(select_i64(c, bits_of_f64(a), bits_of_f64(b)));
}
