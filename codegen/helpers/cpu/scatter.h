// Adding to places that may repeat, and loops whose length is data.

INLINE void add_to_i32(int *sum, int x) { *sum = (int)((unsigned)*sum + (unsigned)x); }
INLINE void add_to_i64(long long *sum, long long x) {
  *sum = (long long)((unsigned long long)*sum + (unsigned long long)x);
}
INLINE void add_to_f32(float *sum, float x) { *sum += x; }
INLINE void add_to_f64(double *sum, double x) { *sum += x; }

#define ADD_LANES(add, array, index, x, live)                                                      \
  __extension__({                                                                                  \
    const LANE_ARRAY(__typeof__(x), __typeof__(*(array))) lanes_ = {x};                            \
    LANE_LIST((live) >> lane & 1 ? add(&(array)[index], lanes_.at[lane]) : (void)0);               \
  })

#define COUNT_DOWN_LANES(Vector, array, index, live)                                               \
  __extension__({                                                                                  \
    LANE_ARRAY(Vector, __typeof__(*(array))) lanes_;                                               \
    for (int lane = 0; lane < LANES; lane++)                                                       \
      lanes_.at[lane] = (live) >> lane & 1 ? --(array)[index] : 0;                                 \
    lanes_.whole;                                                                                  \
  })

INLINE long long largest_lane(vi64 x) {
  long long largest = x.low[0];
  for (int lane = 0; lane < LANES / 2; lane++)
    largest = most(largest, most(x.low[lane], x.high[lane]));
  return largest;
}
