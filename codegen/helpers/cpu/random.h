// Philox4x32-10 (Salmon and others, 2011). Each word sits in the low half of a 64-bit lane, because
// that is where the widening multiplication reads it. The upper halves hold garbage.

INLINE half_u64 wide_product(half_u64 word, unsigned factor) {
#if LANES == 16 && defined __clang__
  return (half_u64)__builtin_ia32_pmuludq512((vi32)word, splat_i32((int)factor));
#elif LANES == 16
  return (half_u64)__builtin_ia32_pmuludq512_mask((vi32)word, splat_i32((int)factor), (half_i64){0},
                                                  0xff);
#elif LANES == 8
  return (half_u64)__builtin_ia32_pmuludq256((vi32)word, splat_i32((int)factor));
#else
  return (word & 0xffffffff) * factor;
#endif
}

// The four words of each block.
INLINE void philox(half_u64 seed, int call, half_u64 block, half_u64 words[4]) {
  half_u64 a = block, b = block >> 32, c = (unsigned)call - (half_u64){0}, d = {0};
  half_u64 low_key = seed, high_key = seed >> 32;
#pragma GCC unroll 10
  for (int i = 0; i < 10; i++) {
    half_u64 first = wide_product(a, 0xd2511f53), second = wide_product(c, 0xcd9e8d57);
    a = second >> 32 ^ (b ^ low_key), b = second;
    c = first >> 32 ^ (d ^ high_key), d = first;
    low_key += 0x9e3779b9, high_key += 0xbb67ae85;
  }
  words[0] = a, words[1] = b, words[2] = c, words[3] = d;
}

INLINE vf32 uniform_from_word(vi32 word) {
  return f32_from_i32((vi32)((vu32)word >> 8)) * 0x1p-24f;
}

// Any elements. Each costs a whole block, so random_run is four times cheaper.
INLINE vf32 random_f32(vi64 seed, int call, vi64 element) {
  half_u64 low[4], high[4];
  philox((half_u64)low_half(seed), call, (half_u64)low_half(element) >> 2, low);
  philox((half_u64)high_half(seed), call, (half_u64)high_half(element) >> 2, high);
  vi32 which = i32_from_i64(element) & 3, word = {0};
#pragma GCC unroll 4
  for (int i = 0; i < 4; i++)
    word =
        select_i32(eq_i32(which, splat_i32(i)), unzip_even_i32((vi32)low[i], (vi32)high[i]), word);
  return uniform_from_word(word);
}

// The 2 * LANES elements from `first`. Even lanes take the blocks of out[0] and odd lanes those of
// out[1], so that no word has to leave its 128 bits.
INLINE void random_pair(long long seed, int call, long long first, vf32 out[2]) {
  vi32 pair = lane_numbers() >> 1;
  half_u64 offset = (half_u64)((pair >> 1) + (pair & 1) * (LANES / 4)) >> 32, words[4];
  philox((unsigned long long)seed - (half_u64){0}, call, offset + ((unsigned long long)first >> 2),
         words);
#pragma GCC unroll 2
  for (int i = 0; i < 2; i++) {
    vf32 even = zip_runs((vf32)words[0], (vf32)words[2], 1, 4, i);
    vf32 odd = zip_runs((vf32)words[1], (vf32)words[3], 1, 4, i);
    out[i] = uniform_from_word((vi32)zip_runs(even, odd, 1, 4, 0));
  }
}

// The 4 * LANES elements from `first`, which is a multiple of 4.
INLINE void random_run(long long seed, int call, long long first, vf32 out[4]) {
  random_pair(seed, call, first, out);
  random_pair(seed, call, first + 2LL * LANES, out + 2);
}
