// Two bf16 elements fill one lane, so a loop that takes the even elements in one vector and the odd
// ones in another widens and narrows them with no shuffles. Other types in such a loop are
// unzipped.

INLINE vf32 load_alternate_bf16(const void *p, int odd) {
  return (vf32)(odd ? read_32(p) & ~0xffff : (vi32)((vu32)read_32(p) << 16));
}

// Both must be bf16 values already.
INLINE vi32 pair_bf16(vf32 even, vf32 odd) { return (vi32)((vu32)even >> 16) | (vi32)odd; }

// For values that are bf16 already, and so need no rounding.
INLINE vu16 bf16_from_exact(vf32 x) { return high_shorts((vi32)x); }
