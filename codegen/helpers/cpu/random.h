// Philox4x32-10 (Salmon and others, 2011). Each word sits in the low half of a 64-bit lane, because
// that is where the widening multiplication reads it. The upper halves hold garbage.

// The four words of LANES / 2 blocks.
typedef struct {
  half_u64 a, b, c, d;
} Blocks;

INLINE Blocks philox_round(Blocks x, half_u64 seed, unsigned number) {
  half_u64 first = wide_product(x.a, 0xd2511f53), second = wide_product(x.c, 0xcd9e8d57);
  half_u64 low_key = seed + number * 0x9e3779b9, high_key = (seed >> 32) + number * 0xbb67ae85;
  return (Blocks){second >> 32 ^ (x.b ^ low_key), second, first >> 32 ^ (x.d ^ high_key), first};
}

// The halves take turns, so that one multiplies while the other waits.
INLINE void philox(vi64 seed, int call, vi64 block, Blocks *low, Blocks *high) {
  half_u64 first = (half_u64)block.low, second = (half_u64)block.high, zero = {0};
  *low = (Blocks){first, first >> 32, zero + (unsigned)call, zero};
  *high = (Blocks){second, second >> 32, zero + (unsigned)call, zero};
#pragma GCC unroll 10
  for (unsigned number = 0; number < 10; number++) {
    *low = philox_round(*low, (half_u64)seed.low, number);
    *high = philox_round(*high, (half_u64)seed.high, number);
  }
}

INLINE vf32 uniform_from_word(vi32 word) {
  return f32_from_i32((vi32)((vu32)word >> 8)) * 0x1p-24f;
}

// Any elements. Each costs a whole block, so random_run is four times cheaper.
INLINE vf32 random_f32(vi64 seed, int call, vi64 element) {
  Blocks low, high;
  philox(seed, call,
         (vi64){(half_i64)((half_u64)element.low >> 2), (half_i64)((half_u64)element.high >> 2)},
         &low, &high);
  vbool odd = bool_from_i32(i32_from_i64(element) & 1),
        late = bool_from_i32(i32_from_i64(element) & 2);
  vi32 a = unzip_even_i32((vi32)low.a, (vi32)high.a), b = unzip_even_i32((vi32)low.b, (vi32)high.b);
  vi32 c = unzip_even_i32((vi32)low.c, (vi32)high.c), d = unzip_even_i32((vi32)low.d, (vi32)high.d);
  return uniform_from_word(select_i32(late, select_i32(odd, d, c), select_i32(odd, b, a)));
}

// The elements of the blocks in the even lanes, or else the odd ones.
INLINE vf32 elements_of_blocks(Blocks x, int odd) {
  vf32 ac = zip_runs((vf32)x.a, (vf32)x.c, 1, 4, odd),
       bd = zip_runs((vf32)x.b, (vf32)x.d, 1, 4, odd);
  return uniform_from_word((vi32)zip_runs(ac, bd, 1, 4, 0));
}

// The 4 * LANES elements from `first`, which is a multiple of 4. Blocks are dealt to lanes so that
// no word has to leave its 128 bits.
INLINE void random_run(long long seed, int call, long long first, vf32 out[4]) {
  vi32 lane = lane_numbers() >> 1;
  half_i64 block = ((half_i64)((lane >> 1) + (lane & 1) * (LANES / 4)) >> 32) + (first >> 2);
  Blocks low, high;
  philox(splat_i64(seed), call, (vi64){block, block + LANES / 2}, &low, &high);
  out[0] = elements_of_blocks(low, 0), out[1] = elements_of_blocks(low, 1);
  out[2] = elements_of_blocks(high, 0), out[3] = elements_of_blocks(high, 1);
}
