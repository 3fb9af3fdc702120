// Integer arithmetic. It wraps, so it is done unsigned, and every operand gives a defined result.

DEVICE int add_i32(int a, int b) { return (int)((unsigned)a + b); }
DEVICE int sub_i32(int a, int b) { return (int)((unsigned)a - b); }
DEVICE int mul_i32(int a, int b) { return (int)((unsigned)a * b); }
DEVICE int neg_i32(int x) { return sub_i32(0, x); }
DEVICE int abs_i32(int x) { return x < 0 ? neg_i32(x) : x; }
DEVICE int sign_i32(int x) { return (x > 0) - (x < 0); }
DEVICE int maximum_i32(int a, int b) { return a < b ? b : a; }
DEVICE int minimum_i32(int a, int b) { return b < a ? b : a; }
DEVICE int shl_i32(int x, int count) {
  return (unsigned)count < 32 ? (int)((unsigned)x << count) : 0;
}
DEVICE int shr_i32(int x, int count) { return x >> ((unsigned)count < 32 ? count : 31); }

DEVICE int floordiv_i32(int a, int b) {
  if (b == 0 || b == -1) return mul_i32(a, b);
  int quotient = a / b;
  return quotient - (quotient * b != a && (a ^ b) < 0);
}

DEVICE int mod_i32(int a, int b) {
  if (b == 0 || b == -1) return 0;
  int rest = a % b;
  return rest != 0 && (a ^ b) < 0 ? rest + b : rest;
}

// A negative exponent gives 0, unless the base is 1 or -1.
DEVICE int pow_i32(int base, int exponent) {
  if (exponent < 0) return abs_i32(base) != 1 ? 0 : exponent & 1 ? base : 1;
  int power = 1;
  for (; exponent != 0; exponent >>= 1) {
    if (exponent & 1) power = mul_i32(power, base);
    base = mul_i32(base, base);
  }
  return power;
}

DEVICE long long add_i64(long long a, long long b) {
  return (long long)((unsigned long long)a + b);
}
DEVICE long long sub_i64(long long a, long long b) {
  return (long long)((unsigned long long)a - b);
}
DEVICE long long mul_i64(long long a, long long b) {
  return (long long)((unsigned long long)a * b);
}
DEVICE long long neg_i64(long long x) { return sub_i64(0, x); }
DEVICE long long abs_i64(long long x) { return x < 0 ? neg_i64(x) : x; }
DEVICE long long sign_i64(long long x) { return (x > 0) - (x < 0); }
DEVICE long long maximum_i64(long long a, long long b) { return a < b ? b : a; }
DEVICE long long minimum_i64(long long a, long long b) { return b < a ? b : a; }
DEVICE long long shl_i64(long long x, long long count) {
  return (unsigned long long)count < 64 ? (long long)((unsigned long long)x << count) : 0;
}
DEVICE long long shr_i64(long long x, long long count) {
  return x >> ((unsigned long long)count < 64 ? count : 63);
}

DEVICE long long floordiv_i64(long long a, long long b) {
  if (b == 0 || b == -1) return mul_i64(a, b);
  long long quotient = a / b;
  return quotient - (quotient * b != a && (a ^ b) < 0);
}

DEVICE long long mod_i64(long long a, long long b) {
  if (b == 0 || b == -1) return 0;
  long long rest = a % b;
  return rest != 0 && (a ^ b) < 0 ? rest + b : rest;
}

// A negative exponent gives 0, unless the base is 1 or -1.
DEVICE long long pow_i64(long long base, long long exponent) {
  if (exponent < 0) return abs_i64(base) != 1 ? 0 : exponent & 1 ? base : 1;
  long long power = 1;
  for (; exponent != 0; exponent >>= 1) {
    if (exponent & 1) power = mul_i64(power, base);
    base = mul_i64(base, base);
  }
  return power;
}
