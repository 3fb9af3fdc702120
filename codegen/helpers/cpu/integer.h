// Integer arithmetic. It wraps, so it is done unsigned, and no operand makes it trap.

INLINE vi32 add_i32(vi32 a, vi32 b) { return (vi32)((vu32)a + (vu32)b); }
INLINE vi32 sub_i32(vi32 a, vi32 b) { return (vi32)((vu32)a - (vu32)b); }
INLINE vi32 mul_i32(vi32 a, vi32 b) { return (vi32)((vu32)a * (vu32)b); }
INLINE vi32 neg_i32(vi32 x) { return (vi32)(-(vu32)x); }

// GCC does not find the instruction by itself.
INLINE vi32 maximum_i32(vi32 a, vi32 b) {
#if LANES == 8 && !defined __clang__
  return __builtin_ia32_pmaxsd256(a, b);
#else
  return select_i32(lt_i32(a, b), b, a);
#endif
}

INLINE vi32 minimum_i32(vi32 a, vi32 b) {
#if LANES == 8 && !defined __clang__
  return __builtin_ia32_pminsd256(a, b);
#else
  return select_i32(lt_i32(b, a), b, a);
#endif
}

INLINE vi32 abs_i32(vi32 x) { return maximum_i32(x, neg_i32(x)); }
INLINE vi32 sign_i32(vi32 x) { return x >> 31 | (vi32)(-(vu32)x >> 31); }

INLINE vi32 shl_i32(vi32 x, vi32 count) {
  vi32 shifted = (vi32)((vu32)x << (vu32)(count & 31));
  return select_i32(eq_i32(count & 31, count), shifted, splat_i32(0));
}

INLINE vi32 shr_i32(vi32 x, vi32 count) {
  return x >> select_i32(eq_i32(count & 31, count), count, splat_i32(31));
}

// A negative exponent gives 0, unless the base is 1 or -1.
INLINE vi32 pow_i32(vi32 base, vi32 exponent) {
  vi32 zero = splat_i32(0), one = splat_i32(1);
  vbool negative = lt_i32(exponent, zero);
  vi32 power = select_i32(and_bool(negative, ne_i32(abs_i32(base), one)), zero, one);
  exponent = select_i32(negative, exponent & 1, exponent);
  for (; any_lane(ne_i32(exponent, zero)); exponent >>= 1) {
    power = select_i32(eq_i32(exponent & 1, one), mul_i32(power, base), power);
    base = mul_i32(base, base);
  }
  return power;
}

#define UNSIGNED_PAIRS(a, op, b)                                                                   \
  ((vi64){(half_i64)((half_u64)(a).low op(half_u64)(b).low),                                       \
          (half_i64)((half_u64)(a).high op(half_u64)(b).high)})

INLINE vi64 add_i64(vi64 a, vi64 b) { return UNSIGNED_PAIRS(a, +, b); }
INLINE vi64 sub_i64(vi64 a, vi64 b) { return UNSIGNED_PAIRS(a, -, b); }
INLINE vi64 mul_i64(vi64 a, vi64 b) { return UNSIGNED_PAIRS(a, *, b); }
INLINE vi64 and_i64(vi64 a, vi64 b) { return UNSIGNED_PAIRS(a, &, b); }
INLINE vi64 or_i64(vi64 a, vi64 b) { return UNSIGNED_PAIRS(a, |, b); }
INLINE vi64 xor_i64(vi64 a, vi64 b) { return UNSIGNED_PAIRS(a, ^, b); }
INLINE vi64 not_i64(vi64 x) { return (vi64){~x.low, ~x.high}; }
INLINE vi64 neg_i64(vi64 x) { return sub_i64(splat_i64(0), x); }

INLINE half_i64 larger_half(half_i64 a, half_i64 b) {
  return (half_i64)select_half(a < b, (half_f64)b, (half_f64)a);
}
INLINE half_i64 smaller_half(half_i64 a, half_i64 b) {
  return (half_i64)select_half(b < a, (half_f64)b, (half_f64)a);
}
INLINE vi64 maximum_i64(vi64 a, vi64 b) { return BY_PAIRS(vi64, larger_half, a, b); }
INLINE vi64 minimum_i64(vi64 a, vi64 b) { return BY_PAIRS(vi64, smaller_half, a, b); }
INLINE vi64 abs_i64(vi64 x) { return maximum_i64(x, neg_i64(x)); }
INLINE vi64 sign_i64(vi64 x) {
  return (vi64){(x.low < 0) - (x.low > 0), (x.high < 0) - (x.high > 0)};
}

INLINE half_i64 shl_half(half_i64 x, half_i64 count) {
  return (half_i64)((half_u64)x << (half_u64)(count & 63)) & ((count & 63) == count);
}

INLINE half_i64 shr_half(half_i64 x, half_i64 count) {
  return x >> ((count | ((count & 63) != count)) & 63);
}

INLINE vi64 shl_i64(vi64 x, vi64 count) { return BY_PAIRS(vi64, shl_half, x, count); }
INLINE vi64 shr_i64(vi64 x, vi64 count) { return BY_PAIRS(vi64, shr_half, x, count); }

// A negative exponent gives 0, unless the base is 1 or -1.
INLINE vi64 pow_i64(vi64 base, vi64 exponent) {
  vi64 zero = splat_i64(0), one = splat_i64(1);
  vbool negative = lt_i64(exponent, zero);
  vi64 power = select_i64(and_bool(negative, ne_i64(abs_i64(base), one)), zero, one);
  exponent = select_i64(negative, and_i64(exponent, one), exponent);
  for (; any_lane(ne_i64(exponent, zero)); exponent = shr_i64(exponent, one)) {
    power = select_i64(eq_i64(and_i64(exponent, one), one), mul_i64(power, base), power);
    base = mul_i64(base, base);
  }
  return power;
}

// The product of each lane's low 32 bits and the factor.
INLINE half_u64 wide_product(half_u64 word, unsigned factor) {
#if LANES == 16 && defined __clang__
  return (half_u64)__builtin_ia32_pmuludq512((vi32)word, splat_i32((int)factor));
#elif LANES == 16
  return (half_u64)__builtin_ia32_pmuludq512_mask((vi32)word, splat_i32((int)factor), (half_i64){0},
                                                  0xff);
#elif LANES == 8
  return (half_u64)__builtin_ia32_pmuludq256((vi32)word, splat_i32((int)factor));
#else
  return (word & 0xffffffff) * factor;
#endif
}
