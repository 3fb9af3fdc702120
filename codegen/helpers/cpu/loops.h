// What the loops of a kernel need besides arithmetic.

#define FUSEC_INFINITY __builtin_inff()
#define FUSEC_NAN __builtin_nanf("")

#define SELDOM(truth) __builtin_expect(truth, 0)
#define SELDOM_ANY_LANE(mask) SELDOM(any_lane(mask))

INLINE long long least(long long a, long long b) { return a < b ? a : b; }
INLINE long long most(long long a, long long b) { return a > b ? a : b; }

// An index is not negative, and unsigned division is the cheaper. A size may be 0.
INLINE long long index_quotient(unsigned long long a, long long b) { return b ? a / b : 0; }
INLINE long long index_remainder(unsigned long long a, long long b) { return b ? a % b : 0; }

INLINE vi32 lane_steps(int step) { return lane_numbers() * step; }

// The lanes before `count`, which may be any number.
INLINE vbool lanes_before(long long count) {
  return first_lanes((int)least(most(count, 0), LANES));
}

// The lanes in which first + lane * step is not negative. The step is at most 2^24 in size.
INLINE vbool lanes_not_negative(long long first, int step) {
  return le_i32(splat_i32((int)least(most(-first, -(1 << 30)), 1 << 30)), lane_numbers() * step);
}

INLINE int starts_a_line(const void *p) { return ((__UINTPTR_TYPE__)p & 63) == 0; }

INLINE int and_apart(int truth, const void *a, const void *b) { return truth && a != b; }

// The largest number wins, so that the error does not depend on which thread is first.
INLINE void report_bad_index(void *status, unsigned number) {
  unsigned seen = __atomic_load_n((unsigned *)status, __ATOMIC_RELAXED);
  while (seen < number && !__atomic_compare_exchange_n((unsigned *)status, &seen, number, 0,
                                                       __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
}

// Where the mask's lanes lie in vector `part` of a sequence that has them `count` apart.
INLINE vbool spread_mask(vbool mask, int count, int part) {
  vi32 at = lane_numbers() + part * LANES;
  return and_bool(lanes_from_bool(mask, at / count), eq_i32(at % count, splat_i32(0)));
}

// Out of line, since Philox is long and this is for the ends of rows.
static __attribute__((noinline, unused)) void random_vector(long long seed, int call,
                                                            long long first, vf32 *out) {
  *out = random_f32(splat_i64(seed), call, add_i64(splat_i64(first), i64_from_i32(lane_numbers())));
}

// Four vectors from any element on. One that starts within a block of four takes a few more words.
INLINE void random_four(long long seed, int call, long long first, vf32 out[5]) {
  random_run(seed, call, first & ~3LL, out);
  if (first & 3) {
    random_vector(seed, call, (first & ~3LL) + 4 * LANES, &out[4]);
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) out[i] = load_f32((const float *)&out[i] + (first & 3));
  }
}

INLINE vbool either_is_nan(vf32 a, vf32 b) {
#if LANES == 16
  return __builtin_ia32_cmpps512_mask(a, b, 3, 0xffff, 4);
#elif LANES == 8
  return (vbool)__builtin_ia32_cmpps256(a, b, 3);
#else
  return isnan_f32(a) | isnan_f32(b);
#endif
}

// These may lose a NaN.
INLINE vf32 quick_maximum_f32(vf32 a, vf32 b) { return at_least(a, b); }
INLINE vf32 quick_minimum_f32(vf32 a, vf32 b) { return at_most(a, b); }
INLINE vf64 quick_maximum_f64(vf64 a, vf64 b) { return BY_PAIRS(vf64, at_least_half, a, b); }
