// Integer arithmetic. It wraps, so it is done unsigned, and no operand makes it trap.

INLINE vi32 add_i32(vi32 a, vi32 b) { return (vi32)((vu32)a + (vu32)b); }
INLINE vi32 sub_i32(vi32 a, vi32 b) { return (vi32)((vu32)a - (vu32)b); }
INLINE vi32 mul_i32(vi32 a, vi32 b) { return (vi32)((vu32)a * (vu32)b); }
INLINE vi32 neg_i32(vi32 x) { return (vi32)(-(vu32)x); }
INLINE vi32 maximum_i32(vi32 a, vi32 b) { return select_i32(lt_i32(a, b), b, a); }
INLINE vi32 minimum_i32(vi32 a, vi32 b) { return select_i32(lt_i32(b, a), b, a); }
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

INLINE vi64 add_i64(vi64 a, vi64 b) { return (vi64)((vu64)a + (vu64)b); }
INLINE vi64 sub_i64(vi64 a, vi64 b) { return (vi64)((vu64)a - (vu64)b); }
INLINE vi64 mul_i64(vi64 a, vi64 b) { return (vi64)((vu64)a * (vu64)b); }
INLINE vi64 neg_i64(vi64 x) { return (vi64)(-(vu64)x); }
INLINE vi64 maximum_i64(vi64 a, vi64 b) { return select_i64(lt_i64(a, b), b, a); }
INLINE vi64 minimum_i64(vi64 a, vi64 b) { return select_i64(lt_i64(b, a), b, a); }
INLINE vi64 abs_i64(vi64 x) { return maximum_i64(x, neg_i64(x)); }
INLINE vi64 sign_i64(vi64 x) { return x >> 63 | (vi64)(-(vu64)x >> 63); }

INLINE vi64 shl_i64(vi64 x, vi64 count) {
  vi64 shifted = (vi64)((vu64)x << (vu64)(count & 63));
  return select_i64(eq_i64(count & 63, count), shifted, splat_i64(0));
}

INLINE vi64 shr_i64(vi64 x, vi64 count) {
  return x >> select_i64(eq_i64(count & 63, count), count, splat_i64(63));
}

// A negative exponent gives 0, unless the base is 1 or -1.
INLINE vi64 pow_i64(vi64 base, vi64 exponent) {
  vi64 zero = splat_i64(0), one = splat_i64(1);
  vbool negative = lt_i64(exponent, zero);
  vi64 power = select_i64(and_bool(negative, ne_i64(abs_i64(base), one)), zero, one);
  exponent = select_i64(negative, exponent & 1, exponent);
  for (; any_lane(ne_i64(exponent, zero)); exponent >>= 1) {
    power = select_i64(eq_i64(exponent & 1, one), mul_i64(power, base), power);
    base = mul_i64(base, base);
  }
  return power;
}

// There is no vector integer division, but an f64 quotient of i32s never rounds across an integer.
// Divisors of 0 and -1, where it would not fit, are multiplications.
INLINE vi32 floordiv_i32(vi32 a, vi32 b) {
  vbool multiply = eq_i32(b, b >> 31);
  vf64 quotient = f64_from_i32(a) / f64_from_i32(select_i32(multiply, splat_i32(1), b));
  return select_i32(multiply, neg_i32(a) & b, __builtin_convertvector(floor_f64(quotient), vi32));
}

INLINE vi32 mod_i32(vi32 a, vi32 b) {
  return select_i32(eq_i32(b, splat_i32(0)), b, sub_i32(a, mul_i32(floordiv_i32(a, b), b)));
}

INLINE long long floordiv_lane(long long a, long long b) {
  if (b == 0 || b == -1) return (long long)((unsigned long long)a * b);
  return a / b - (a % b != 0 && (a ^ b) < 0);
}

INLINE long long mod_lane(long long a, long long b) {
  if (b == 0 || b == -1) return 0;
  return a % b + (a % b != 0 && (a ^ b) < 0 ? b : 0);
}

INLINE vi64 floordiv_i64(vi64 a, vi64 b) {
  return EACH_LANE(vi64, floordiv_lane(a[lane], b[lane]));
}
INLINE vi64 mod_i64(vi64 a, vi64 b) { return EACH_LANE(vi64, mod_lane(a[lane], b[lane])); }
