// Adding to places that may repeat, and loops whose length is data.

INLINE void add_to_i32(int *sum, int x) { *sum = (int)((unsigned)*sum + (unsigned)x); }
INLINE void add_to_i64(long long *sum, long long x) {
  *sum = (long long)((unsigned long long)*sum + (unsigned long long)x);
}
INLINE void add_to_f32(float *sum, float x) { *sum += x; }
INLINE void add_to_f64(double *sum, double x) { *sum += x; }

#define ADD_LANES(add, array, index, x, live)                                                      \
  __extension__({                                                                                  \
    const __typeof__(x) lanes_ = (x);                                                              \
    LANE_LIST((live) >> lane & 1 ? add(&(array)[index], lanes_[lane]) : (void)0);                  \
  })

#define COUNT_DOWN_LANES(Vector, array, index, live)                                               \
  EACH_LANE(Vector, (live) >> lane & 1 ? --(array)[index] : 0)

INLINE long long largest_lane(vi64 x) {
  long long largest = x[0];
  for (int lane = 1; lane < LANES; lane++) largest = x[lane] > largest ? x[lane] : largest;
  return largest;
}
