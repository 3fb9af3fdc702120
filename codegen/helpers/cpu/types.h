// Every value in a CPU kernel is a vector of LANES elements, whatever its type, so that an element
// meets the same instructions in every plan. Lanes may hold garbage, so nothing here traps.
//
// There are no includes, because immintrin.h alone takes longer to compile than a whole kernel.

// How many 32-bit elements one register holds.
#if defined __AVX512F__ && defined __AVX512DQ__ && defined __AVX512BW__ && defined __AVX512VL__
#define LANES 16
#elif defined __AVX2__ && defined __FMA__ && defined __F16C__
#define LANES 8
#else
#define LANES 4
#endif

// Helpers are always inlined, so how vectors wider than a register are passed does not matter.
#if defined __GNUC__
#pragma GCC diagnostic ignored "-Wpsabi"
#define INLINE static inline __attribute__((always_inline, unused))
#endif

typedef float vf32 __attribute__((vector_size(4 * LANES)));
typedef double vf64 __attribute__((vector_size(8 * LANES)));
typedef signed char vi8 __attribute__((vector_size(LANES)));
typedef short vi16 __attribute__((vector_size(2 * LANES)));
typedef int vi32 __attribute__((vector_size(4 * LANES)));
typedef long long vi64 __attribute__((vector_size(8 * LANES)));
typedef unsigned char vu8 __attribute__((vector_size(LANES)));
typedef unsigned short vu16 __attribute__((vector_size(2 * LANES)));
typedef unsigned vu32 __attribute__((vector_size(4 * LANES)));
typedef unsigned long long vu64 __attribute__((vector_size(8 * LANES)));

// One bit a lane with AVX-512, and otherwise lanes of all ones or all zeros.
#if LANES == 16
typedef unsigned short vbool;
#else
typedef vi32 vbool;
#endif

// 64-bit lanes fill two registers. Compilers split arithmetic on them well, but GCC compares and
// converts them one lane at a time, so those operations work on the halves.
typedef double half_f64 __attribute__((vector_size(4 * LANES)));
typedef long long half_i64 __attribute__((vector_size(4 * LANES)));
typedef unsigned long long half_u64 __attribute__((vector_size(4 * LANES)));

typedef union {
  vi64 whole;
  half_i64 half[2];
} Halves;

INLINE half_i64 low_half(vi64 x) { return (Halves){.whole = x}.half[0]; }
INLINE half_i64 high_half(vi64 x) { return (Halves){.whole = x}.half[1]; }
INLINE vi64 join_halves(half_i64 low, half_i64 high) { return (Halves){.half = {low, high}}.whole; }

// x - 0 is x, whatever its sign, and the compiler makes it a broadcast.
INLINE vf32 splat_f32(float x) { return x - (vf32){0}; }
INLINE vi32 splat_i32(int x) { return x - (vi32){0}; }
INLINE vi64 splat_i64(long long x) { return join_halves(x - (half_i64){0}, x - (half_i64){0}); }

INLINE vf64 splat_f64(double x) {
  half_i64 half = (half_i64)(x - (half_f64){0});
  return (vf64)join_halves(half, half);
}

INLINE vbool splat_bool(int x) { return (vbool)(-(x != 0) - (vbool){0}); }

// The expression for each value of `lane`. Unlike a loop, a list lets a vector be built in
// registers.
#define AT_LANE(number, expression)                                                                \
  __extension__({                                                                                  \
    enum { lane = (number) };                                                                      \
    (expression);                                                                                  \
  })
#define FOUR_LANES(n, e)                                                                           \
  AT_LANE(n, e), AT_LANE((n) + 1, e), AT_LANE((n) + 2, e), AT_LANE((n) + 3, e)
#if LANES == 16
#define LANE_LIST(e) FOUR_LANES(0, e), FOUR_LANES(4, e), FOUR_LANES(8, e), FOUR_LANES(12, e)
#elif LANES == 8
#define LANE_LIST(e) FOUR_LANES(0, e), FOUR_LANES(4, e)
#else
#define LANE_LIST(e) FOUR_LANES(0, e)
#endif

#define LANES_OF(Vector, expression) ((Vector){LANE_LIST(expression)})

// The same as a loop, which is shorter where each lane calls a function.
#define EACH_LANE(Vector, expression)                                                              \
  __extension__({                                                                                  \
    Vector lanes_;                                                                                 \
    for (int lane = 0; lane < LANES; lane++) lanes_[lane] = (expression);                          \
    lanes_;                                                                                        \
  })

// 0, 1, 2, ...
INLINE vi32 lane_numbers(void) { return LANES_OF(vi32, lane); }
