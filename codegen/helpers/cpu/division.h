// Integer division, which floors, and gives 0 for a divisor of 0. No vector instruction does it.

// An f64 quotient of i32s never rounds across an integer. Divisors of 0 and -1, where it would not
// fit, are multiplications.
INLINE vi32 floordiv_i32(vi32 a, vi32 b) {
  vbool multiply = eq_i32(b, b >> 31);
  vf64 divisor = f64_from_i32(select_i32(multiply, splat_i32(1), b));
  vf64 quotient = floor_f64(div_f64(f64_from_i32(a), divisor));
  return select_i32(multiply, neg_i32(a) & b, NARROW(vi32, quotient));
}

INLINE vi32 mod_i32(vi32 a, vi32 b) {
  return select_i32(eq_i32(b, splat_i32(0)), b, sub_i32(a, mul_i32(floordiv_i32(a, b), b)));
}

// Nor does one of integers under 2^50 in size. Those lie in the low bits of 1.5 * 2^52 + x.
INLINE half_i64 small_floordiv_half(half_i64 a, half_i64 b) {
  const long long bias = 0x4338000000000000;
  half_f64 quotient = ((half_f64)(a + bias) - 0x1.8p52) / ((half_f64)(b + bias) - 0x1.8p52);
  return (half_i64)((half_u64)(floor_half(quotient) + 0x1.8p52) - bias) & (b != 0);
}

INLINE vi64 floordiv_i64(vi64 a, vi64 b) {
  vi64 reach = splat_i64(1LL << 50), bits = or_i64(add_i64(a, reach), add_i64(b, reach));
  if (__builtin_expect(any_half_lane((half_u64)(bits.low | bits.high) >> 51 != 0), 0))
    return EACH_WIDE_LANE(vi64, floordiv_lane(lane_i64(a, lane), lane_i64(b, lane)));
  return BY_PAIRS(vi64, small_floordiv_half, a, b);
}

INLINE vi64 mod_i64(vi64 a, vi64 b) {
  vi64 rest = sub_i64(a, mul_i64(floordiv_i64(a, b), b));
  return (vi64){rest.low & (b.low != 0), rest.high & (b.high != 0)};
}

// The rest are for a constant divisor, and multiply by its reciprocal (Granlund and Montgomery,
// 1994). A negative quotient is the complement of that of the dividend's complement, so what is
// divided is never negative, and the reciprocal needs no more bits than a lane has.

INLINE vi32 floordiv_by_i32(vi32 a, int divisor) {
  if (divisor >= -1 && divisor <= 1) return mul_i32(a, splat_i32(divisor));
  unsigned size = divisor < 0 ? -(unsigned)divisor : (unsigned)divisor;
  int shift = 31 - __builtin_clz(size - 1);
  unsigned reciprocal = (unsigned)(((1ULL << (32 + shift)) - 1) / size + 1);
  vi32 negative = divisor < 0 ? (neg_i32(a) & ~a) >> 31 : a >> 31;
  half_u64 pairs = (half_u64)((divisor < 0 ? neg_i32(a) : a) ^ negative);
  vi32 even = (vi32)wide_product(pairs, reciprocal),
       odd = (vi32)wide_product(pairs >> 32, reciprocal);
  vi32 high = shuffle_i32(even, odd, (lane_numbers() | 1) + (lane_numbers() & 1) * LANES);
  return (vi32)((vu32)high >> shift) ^ negative;
}

INLINE vi32 mod_by_i32(vi32 a, int divisor) {
  if (!divisor) return splat_i32(0);
  return sub_i32(a, mul_i32(floordiv_by_i32(a, divisor), splat_i32(divisor)));
}

// The upper 64 bits of the product.
INLINE half_u64 high_product(half_u64 x, unsigned long long factor) {
  unsigned low = (unsigned)factor, high = (unsigned)(factor >> 32);
  half_u64 first = wide_product(x >> 32, low) + (wide_product(x, low) >> 32);
  half_u64 second = wide_product(x, high) + (first & 0xffffffff);
  return wide_product(x >> 32, high) + (first >> 32) + (second >> 32);
}

INLINE half_i64 floordiv_by_half(half_i64 a, long long divisor) {
  unsigned long long size = divisor < 0 ? -(unsigned long long)divisor : 0ULL + divisor;
  int shift = 63 - __builtin_clzll(size - 1);
  unsigned long long reciprocal =
      ((__extension__(unsigned __int128) 1 << (64 + shift)) - 1) / size + 1;
  half_u64 negative = (half_u64)(divisor < 0 ? a > 0 : a < 0);
  half_u64 natural = (divisor < 0 ? -(half_u64)a : (half_u64)a) ^ negative;
  return (half_i64)(high_product(natural, reciprocal) >> shift ^ negative);
}

INLINE vi64 floordiv_by_i64(vi64 a, long long divisor) {
  if (divisor >= -1 && divisor <= 1) return mul_i64(a, splat_i64(divisor));
  return (vi64){floordiv_by_half(a.low, divisor), floordiv_by_half(a.high, divisor)};
}

// A remainder under 2^32 needs only the low half of the product.
INLINE vi64 mod_by_i64(vi64 a, long long divisor) {
  if (!divisor) return splat_i64(0);
  vi64 times = floordiv_by_i64(a, divisor);
  if (divisor >> 32) return sub_i64(a, mul_i64(times, splat_i64(divisor)));
  vi64 product = {(half_i64)wide_product((half_u64)times.low, (unsigned)divisor),
                  (half_i64)wide_product((half_u64)times.high, (unsigned)divisor)};
  return and_i64(sub_i64(a, product), splat_i64(0xffffffff));
}
