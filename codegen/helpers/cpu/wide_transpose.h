// A square of 64-bit lanes is four squares of registers.

// Transposes the first half of the rows as a square of 64-bit lanes, and the second half too.
INLINE void transpose_two_squares(vf32 rows[LANES]) {
  zip_rows(rows, 1, 2, 4);
#if LANES == 16
  zip_rows(rows, 4, 4, LANES);
#endif
#if LANES >= 8
  zip_rows(rows, 2, 4, LANES);
#endif
}

INLINE void transpose_i64(vi64 rows[LANES]) {
  vf32 lows[LANES], highs[LANES];
#pragma GCC unroll 16
  for (int i = 0; i < LANES; i++) lows[i] = (vf32)rows[i].low, highs[i] = (vf32)rows[i].high;
  transpose_two_squares(lows);
  transpose_two_squares(highs);
#pragma GCC unroll 8
  for (int i = 0; i < LANES / 2; i++) {
    rows[i] = (vi64){(half_i64)lows[i], (half_i64)lows[i + LANES / 2]};
    rows[i + LANES / 2] = (vi64){(half_i64)highs[i], (half_i64)highs[i + LANES / 2]};
  }
}
