// Integer arithmetic on one lane, or on what all lanes share. It is that of integer.h.

INLINE long long add_lane(unsigned long long a, unsigned long long b) { return (long long)(a + b); }
INLINE long long sub_lane(unsigned long long a, unsigned long long b) { return (long long)(a - b); }
INLINE long long mul_lane(unsigned long long a, unsigned long long b) { return (long long)(a * b); }
INLINE long long neg_lane(unsigned long long x) { return (long long)-x; }

INLINE long long shl_lane(unsigned long long x, unsigned long long count) {
  return count < 64 ? (long long)(x << count) : 0;
}
INLINE long long shr_lane(long long x, unsigned long long count) {
  return x >> (count < 64 ? count : 63);
}

INLINE long long floordiv_lane(long long a, long long b) {
  if (b == 0 || b == -1) return mul_lane(a, b);
  return a / b - (a % b != 0 && (a ^ b) < 0);
}

INLINE long long mod_lane(long long a, long long b) {
  if (b == 0 || b == -1) return 0;
  return a % b + (a % b != 0 && (a ^ b) < 0 ? b : 0);
}
