// Two bf16 elements fill one lane, so a loop that takes the even elements in one vector and the odd
// ones in another widens and narrows them with no shuffles. Other types in such a loop are
// unzipped.

INLINE vf32 alternate_bf16(vi32 pairs, int odd) {
  return (vf32)(odd ? pairs & ~0xffff : (vi32)((vu32)pairs << 16));
}

INLINE vf32 load_alternate_bf16(const void *p, int odd) { return alternate_bf16(read_32(p), odd); }

// Both must be bf16 values already.
INLINE vi32 pair_bf16(vf32 even, vf32 odd) { return (vi32)((vu32)even >> 16) | (vi32)odd; }

// For values that are bf16 already, and so need no rounding.
INLINE vu16 bf16_from_exact(vf32 x) { return high_shorts((vi32)x); }

// A 16-bit element from each address, in each lane.
INLINE vi32 read_zipped_16(const void *low, const void *high) {
#if LANES == 8 && !defined __clang__
  half_f64 fours = __builtin_ia32_shufpd256(__builtin_ia32_vbroadcastf128_pd256(low),
                                            __builtin_ia32_vbroadcastf128_pd256(high), 0xc);
  long long first = 0x0b0a030209080100, last = first + 0x0404040404040404;
  return (vi32)__builtin_ia32_pshufb256((packed_char)fours,
                                        (packed_char)(half_i64){first, last, first, last});
#else
  return i32_from_u16(read_16(low)) | (vi32)((vu32)i32_from_u16(read_16(high)) << 16);
#endif
}
