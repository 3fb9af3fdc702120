// Four vectors of a type of one byte, as one vector of its bytes in order. If `paired`, a and c
// hold even elements, and b and d odd.

INLINE vi32 join_low(vi32 low, vi32 high, int bits) {
  return (low & ((1 << bits) - 1)) | (vi32)((vu32)high << bits);
}

// AVX2 narrows pairs of vectors within each 128 bits.
#if LANES == 8
INLINE vi32 order_packed_bytes(packed_char bytes, int paired) {
  if (!paired) return __builtin_ia32_permvarsi256((vi32)bytes, (vi32){0, 4, 1, 5, 2, 6, 3, 7});
  long long low = 0x0703060205010400, high = low + 0x0808080808080808;
  return (vi32)__builtin_ia32_permdi256(
      (half_i64)__builtin_ia32_pshufb256(bytes, (packed_char)(half_i64){low, high, low, high}),
      0xd8);
}
#endif

// The lowest byte of each lane.
INLINE vi32 join_bytes(vi32 a, vi32 b, vi32 c, vi32 d, int paired) {
#if LANES == 8
  return order_packed_bytes(
      __builtin_ia32_packuswb256(__builtin_ia32_packusdw256(a & 0xff, b & 0xff),
                                 __builtin_ia32_packusdw256(c & 0xff, d & 0xff)),
      paired);
#else
  vi32 first = paired ? join_low(a, b, 8) : join_low(unzip_even_i32(a, b), unzip_odd_i32(a, b), 8);
  vi32 last = paired ? join_low(c, d, 8) : join_low(unzip_even_i32(c, d), unzip_odd_i32(c, d), 8);
  return join_low(unzip_even_i32(first, last), unzip_odd_i32(first, last), 16);
#endif
}

// As in encode_small, a sum leaves the significand in its low 16 bits, and has the exponent in its
// high 16. One instruction joins the two, and the rest is done once for 16 or 32 elements.
#if LANES == 8
INLINE vi32 scaled_code(vf32 size, int fraction, float smallest) {
  vf32 sum = fma_f32(binade_at_least(size, smallest), splat_f32(1 << (23 - fraction)), size);
  return __builtin_ia32_pmaddwd256((packed_i16)sum,
                                   (packed_i16)splat_i32(1 << 16 | 128 >> fraction));
}

INLINE packed_i16 two_codes(vf32 a, vf32 b, int fraction, float smallest) {
  packed_i16 both = __builtin_ia32_packusdw256(scaled_code(a, fraction, smallest),
                                               scaled_code(b, fraction, smallest));
  short lowest = (short)(((vi32)splat_f32(smallest * (1 << (23 - fraction))))[0] >> 16);
  return (both - lowest) >> (7 - fraction);
}

INLINE vi32 with_signs(packed_i16 first, packed_i16 last, vf32 a, vf32 b, vf32 c, vf32 d,
                       int paired) {
  vi32 signs = (vi32)__builtin_ia32_packsswb256(__builtin_ia32_packssdw256((vi32)a, (vi32)b),
                                                __builtin_ia32_packssdw256((vi32)c, (vi32)d));
  vi32 bytes = (vi32)__builtin_ia32_packuswb256(first, last) | (signs & ~0x7f7f7f7f);
  return order_packed_bytes((packed_char)bytes, paired);
}
#endif

INLINE vi32 join_f8e4m3(vf32 a, vf32 b, vf32 c, vf32 d, int paired) {
#if LANES == 8
  return with_signs(two_codes(size_as_f8e4m3(a), size_as_f8e4m3(b), 3, 0x1p-6f),
                    two_codes(size_as_f8e4m3(c), size_as_f8e4m3(d), 3, 0x1p-6f), a, b, c, d,
                    paired);
#else
  return join_bytes(byte_of_f8e4m3(a), byte_of_f8e4m3(b), byte_of_f8e4m3(c), byte_of_f8e4m3(d),
                    paired);
#endif
}

INLINE vi32 join_f8e5m2(vf32 a, vf32 b, vf32 c, vf32 d, int paired) {
#if LANES == 8
  return with_signs(two_codes(size_as_f8e5m2(a), size_as_f8e5m2(b), 2, 0x1p-14f),
                    two_codes(size_as_f8e5m2(c), size_as_f8e5m2(d), 2, 0x1p-14f), a, b, c, d,
                    paired);
#else
  return join_bytes(byte_of_f8e5m2(a), byte_of_f8e5m2(b), byte_of_f8e5m2(c), byte_of_f8e5m2(d),
                    paired);
#endif
}

// A byte from each address, in each lane.
INLINE vi32 read_zipped_8(const void *a, const void *b, const void *c, const void *d) {
#if LANES == 8
  vi32 first = zip_blocks_low_8((vi32)read_one_64(a).low, (vi32)read_one_64(b).low);
  vi32 last = zip_blocks_low_8((vi32)read_one_64(c).low, (vi32)read_one_64(d).low);
  return shuffle_i32(zip_blocks_low_16(first, last), zip_blocks_high_16(first, last),
                     (vi32){0, 1, 2, 3, 12, 13, 14, 15});
#else
  return join_low(join_low(load_u8(a), load_u8(b), 8), join_low(load_u8(c), load_u8(d), 8), 16);
#endif
}
