// Moving values between lanes.

// Hides where x came from. Clang would merge a chain of shuffles, or narrow a comparison of widened
// f16s, into something that it can only do a lane at a time.
INLINE vf32 opaque(vf32 x) {
#if defined __clang__ && defined __AVX2__
  __asm__("" : "+v"(x));
#endif
  return x;
}

// Lane i gets lane from[i] of a followed by b. A constant `from` compiles to the best shuffles.
INLINE vi32 shuffle_i32(vi32 a, vi32 b, vi32 from) {
#if defined __clang__
  vi32 lanes = a;
#pragma unroll
  for (int i = 0; i < LANES; i++) lanes[i] = from[i] < LANES ? a[from[i]] : b[from[i] - LANES];
  return lanes;
#else
  return __builtin_shuffle(a, b, from);
#endif
}

// a0 b0 a1 b1 ...
INLINE vi32 zip_low_i32(vi32 a, vi32 b) {
  return shuffle_i32(a, b, (lane_numbers() >> 1) + (lane_numbers() & 1) * LANES);
}

INLINE vi32 zip_high_i32(vi32 a, vi32 b) {
  return shuffle_i32(a, b, (lane_numbers() >> 1) + (lane_numbers() & 1) * LANES + LANES / 2);
}

// a0 a2 ... b0 b2 ...
INLINE vi32 unzip_even_i32(vi32 a, vi32 b) {
#if LANES == 8 // Two instructions, where GCC finds three or more.
  vf32 mixed = __builtin_ia32_shufps256((vf32)a, (vf32)b, 0x88);
  return (vi32)__builtin_ia32_permdi256((half_i64)mixed, 0xd8);
#else
  return shuffle_i32(a, b, lane_numbers() * 2);
#endif
}

INLINE vi32 unzip_odd_i32(vi32 a, vi32 b) {
#if LANES == 8
  vf32 mixed = __builtin_ia32_shufps256((vf32)a, (vf32)b, 0xdd);
  return (vi32)__builtin_ia32_permdi256((half_i64)mixed, 0xd8);
#else
  return shuffle_i32(a, b, lane_numbers() * 2 + 1);
#endif
}

INLINE vf32 zip_low_f32(vf32 a, vf32 b) { return (vf32)zip_low_i32((vi32)a, (vi32)b); }
INLINE vf32 zip_high_f32(vf32 a, vf32 b) { return (vf32)zip_high_i32((vi32)a, (vi32)b); }
INLINE vf32 unzip_even_f32(vf32 a, vf32 b) { return (vf32)unzip_even_i32((vi32)a, (vi32)b); }
INLINE vf32 unzip_odd_f32(vf32 a, vf32 b) { return (vf32)unzip_odd_i32((vi32)a, (vi32)b); }

// Lane i gets lane i ^ distance.
INLINE vi32 lanes_swap_i32(vi32 x, int distance) {
  return shuffle_i32(x, x, lane_numbers() ^ distance);
}

INLINE vf32 lanes_swap_f32(vf32 x, int distance) { return (vf32)lanes_swap_i32((vi32)x, distance); }

INLINE vi64 lanes_swap_i64(vi64 x, int distance) {
  if (distance == LANES / 2) return (vi64){x.high, x.low};
  return (vi64){(half_i64)lanes_swap_i32((vi32)x.low, 2 * distance),
                (half_i64)lanes_swap_i32((vi32)x.high, 2 * distance)};
}

INLINE vf64 lanes_swap_f64(vf64 x, int distance) {
  return f64_of_bits(lanes_swap_i64(bits_of_f64(x), distance));
}

// Lane i gets lane from[i].
INLINE vi32 lanes_from_i32(vi32 x, vi32 from) { return shuffle_i32(x, x, from); }

INLINE vf32 lanes_from_f32(vf32 x, vi32 from) { return (vf32)lanes_from_i32((vi32)x, from); }

INLINE vi64 lanes_from_i64(vi64 x, vi32 from) {
  vi32 low = (vi32)x.low, high = (vi32)x.high, first = 2 * from, second = first + 1;
  return (vi64){(half_i64)shuffle_i32(low, high, zip_low_i32(first, second)),
                (half_i64)shuffle_i32(low, high, zip_high_i32(first, second))};
}

INLINE vf64 lanes_from_f64(vf64 x, vi32 from) {
  return f64_of_bits(lanes_from_i64(bits_of_f64(x), from));
}

INLINE vbool lanes_from_bool(vbool x, vi32 from) {
  return bool_from_i32(lanes_from_i32(i32_from_bool(x), from));
}

// Zips runs of `run` lanes within each group of `group` lanes: the group's first half, or its
// second if `high`. With groups of four lanes, or with whole runs of four, that is one instruction.
INLINE vf32 zip_runs(vf32 a, vf32 b, int run, int group, int high) {
  vi32 lane = lane_numbers(), within = lane % group;
  vi32 from = lane - within + within / (2 * run) * run + lane % run + high * group / 2;
  return (vf32)shuffle_i32((vi32)opaque(a), (vi32)opaque(b), from + lane / run % 2 * LANES);
}

// Zips each row with the row `distance` below it.
INLINE void zip_rows(vf32 rows[LANES], int distance, int run, int group) {
#pragma GCC unroll 16
  for (int row = 0; row < LANES; row++) {
    if (row & distance) continue;
    vf32 a = rows[row], b = rows[row + distance];
    rows[row] = zip_runs(a, b, run, group, 0);
    rows[row + distance] = zip_runs(a, b, run, group, 1);
  }
}

// Transposes each 4 by 4 block, and then the arrangement of the blocks.
INLINE void transpose_f32(vf32 rows[LANES]) {
  zip_rows(rows, 2, 1, 4);
  zip_rows(rows, 1, 1, 4);
#if LANES == 16
  zip_rows(rows, 8, 4, LANES);
#endif
#if LANES >= 8
  zip_rows(rows, 4, 4, LANES);
#endif
}
