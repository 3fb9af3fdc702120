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

// Helpers are always inlined, so how vectors are passed does not matter.
#if defined __GNUC__
#pragma GCC diagnostic ignored "-Wpsabi"
#define INLINE static inline __attribute__((always_inline, unused))
#endif

typedef float vf32 __attribute__((vector_size(4 * LANES)));
typedef signed char vi8 __attribute__((vector_size(LANES)));
typedef short vi16 __attribute__((vector_size(2 * LANES)));
typedef int vi32 __attribute__((vector_size(4 * LANES)));
typedef unsigned char vu8 __attribute__((vector_size(LANES)));
typedef unsigned short vu16 __attribute__((vector_size(2 * LANES)));
typedef unsigned vu32 __attribute__((vector_size(4 * LANES)));

// One bit a lane with AVX-512, and otherwise lanes of all ones or all zeros.
#if LANES == 16
typedef unsigned short vbool;
#else
typedef vi32 vbool;
#endif

// 64-bit lanes fill two registers. GCC keeps a vector that is wider than a register in memory, but
// takes a struct apart.
typedef double half_f64 __attribute__((vector_size(4 * LANES)));
typedef long long half_i64 __attribute__((vector_size(4 * LANES)));
typedef unsigned long long half_u64 __attribute__((vector_size(4 * LANES)));

typedef struct {
  half_f64 low, high;
} vf64;

typedef struct {
  half_i64 low, high;
} vi64;

#define BY_HALVES(Vector, function, x) ((Vector){function((x).low), function((x).high)})
#define BY_PAIRS(Vector, function, a, b)                                                           \
  ((Vector){function((a).low, (b).low), function((a).high, (b).high)})

INLINE long long lane_i64(vi64 x, int i) {
  return i < LANES / 2 ? x.low[i] : x.high[i - LANES / 2];
}
INLINE double lane_f64(vf64 x, int i) { return i < LANES / 2 ? x.low[i] : x.high[i - LANES / 2]; }

// x - 0 is x, whatever its sign, and the compiler makes it a broadcast.
INLINE vf32 splat_f32(float x) { return x - (vf32){0}; }
INLINE vi32 splat_i32(int x) { return x - (vi32){0}; }
INLINE vi64 splat_i64(long long x) { return (vi64){x - (half_i64){0}, x - (half_i64){0}}; }
INLINE vf64 splat_f64(double x) { return (vf64){x - (half_f64){0}, x - (half_f64){0}}; }
INLINE half_f64 splat_half(double x) { return x - (half_f64){0}; }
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
#define HALF_LIST(n, e) FOUR_LANES(n, e), FOUR_LANES((n) + 4, e)
#elif LANES == 8
#define HALF_LIST(n, e) FOUR_LANES(n, e)
#else
#define HALF_LIST(n, e) AT_LANE(n, e), AT_LANE((n) + 1, e)
#endif
#define LANE_LIST(e) HALF_LIST(0, e), HALF_LIST(LANES / 2, e)

#define LANES_OF(Vector, expression) ((Vector){LANE_LIST(expression)})
#define WIDE_LANES_OF(Vector, e) ((Vector){{HALF_LIST(0, e)}, {HALF_LIST(LANES / 2, e)}})

// The same as a loop, which is shorter where each lane calls a function.
#define EACH_LANE(Vector, expression)                                                              \
  __extension__({                                                                                  \
    Vector lanes_;                                                                                 \
    for (int lane = 0; lane < LANES; lane++) lanes_[lane] = (expression);                          \
    lanes_;                                                                                        \
  })

// A vector of any width, and its lanes.
#define LANE_ARRAY(Vector, Element)                                                                \
  union {                                                                                          \
    Vector whole;                                                                                  \
    Element at[LANES];                                                                             \
  }

#define EACH_WIDE_LANE(Vector, expression)                                                         \
  __extension__({                                                                                  \
    LANE_ARRAY(Vector, __typeof__(((Vector *)0)->low[0])) lanes_;                                  \
    for (int lane = 0; lane < LANES; lane++) lanes_.at[lane] = (expression);                       \
    lanes_.whole;                                                                                  \
  })

// 0, 1, 2, ...
INLINE vi32 lane_numbers(void) { return LANES_OF(vi32, lane); }
