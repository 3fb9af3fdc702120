// Types narrower than a lane, to and from the bits that memory holds.

typedef char Bytes16 __attribute__((vector_size(16)));
typedef long long Quads2 __attribute__((vector_size(16)));

// GCC would widen a vector in two halves, so these tell it the instruction.

INLINE vi32 i32_from_u8(vu8 x) {
#if LANES == 16 && !defined __clang__
  return __builtin_ia32_pmovzxbd512_mask((Bytes16)x, splat_i32(0), 0xffff);
#elif LANES == 8 && !defined __clang__
  return __builtin_ia32_pmovzxbd256((Bytes16)(Quads2){(long long)x});
#else
  return __builtin_convertvector(x, vi32);
#endif
}

INLINE vi32 i32_from_i8(vu8 x) {
#if LANES == 16 && !defined __clang__
  return __builtin_ia32_pmovsxbd512_mask((Bytes16)x, splat_i32(0), 0xffff);
#elif LANES == 8 && !defined __clang__
  return __builtin_ia32_pmovsxbd256((Bytes16)(Quads2){(long long)x});
#else
  return __builtin_convertvector((vi8)x, vi32);
#endif
}

INLINE vi32 i32_from_u16(vu16 x) {
#if LANES == 16 && !defined __clang__
  return __builtin_ia32_pmovzxwd512_mask((vi16)x, splat_i32(0), 0xffff);
#elif LANES == 8 && !defined __clang__
  return __builtin_ia32_pmovzxwd256((vi16)x);
#else
  return __builtin_convertvector(x, vi32);
#endif
}

INLINE vu16 i16_from_i8(vu8 x) {
#if LANES == 16 && !defined __clang__
  return (vu16)__builtin_ia32_pmovsxbw256((Bytes16)x);
#elif LANES == 8 && !defined __clang__
  return (vu16)__builtin_ia32_pmovsxbw128((Bytes16)(Quads2){(long long)x});
#else
  return (vu16) __builtin_convertvector((vi8)x, vi16);
#endif
}

// AVX2 shuffles bytes only within 128 bits. This gathers the bytes `from` in each half.
#if LANES == 8
typedef char Bytes32 __attribute__((vector_size(32)));
typedef union {
  vi32 whole;
  vu16 shorts;
  vu8 bytes;
} Packed;
INLINE vi32 pick_bytes(vi32 x, long long from) {
  return (vi32)__builtin_ia32_pshufb256((Bytes32)x, (Bytes32)(half_i64){from, from, from, from});
}
#endif

INLINE vu8 low_bytes(vi32 x) {
#if LANES == 8
  vi32 picked = pick_bytes(x, 0x0c080400);
  return (Packed){__builtin_ia32_permvarsi256(picked, (vi32){0, 4})}.bytes;
#else
  return __builtin_convertvector(x, vu8);
#endif
}

INLINE vu16 high_shorts(vi32 x) {
#if LANES == 8
  vi32 picked = pick_bytes(x, 0x0f0e0b0a07060302);
  return (Packed){(vi32)__builtin_ia32_permdi256((half_i64)picked, 0x08)}.shorts;
#else
  return __builtin_convertvector((vu32)x >> 16, vu16);
#endif
}

// Carries into the upper 16 bits if the lower are over half, or are half and the upper are odd.
INLINE vi32 carry_to_bf16(vf32 x) { return (vi32)((vu32)x + 0x7fff + ((vu32)x >> 16 & 1)); }

// For an x whose NaNs have 16 low zero bits, as do all that arithmetic on bf16 values makes.
INLINE vf32 round_clean_bf16(vf32 x) { return (vf32)(carry_to_bf16(x) & ~0xffff); }

// Other NaNs could carry into a number, so they become all ones.
INLINE vi32 bf16_in_high_bits(vf32 x) {
#if LANES == 16
  return select_i32(isnan_f32(x), splat_i32(-1), carry_to_bf16(x));
#else
  return carry_to_bf16(x) | isnan_f32(x);
#endif
}

INLINE vf32 round_bf16(vf32 x) { return (vf32)(bf16_in_high_bits(x) & ~0xffff); }
INLINE vu16 bf16_from_f32(vf32 x) { return high_shorts(bf16_in_high_bits(x)); }
INLINE vf32 f32_from_bf16(vu16 bits) { return (vf32)((vu32)i32_from_u16(bits) << 16); }

// The power of two whose last place, as an f32, is the last place of `magnitude` in a format with
// `fraction` bits and the given smallest normal number. Adding it rounds to that format.
INLINE vf32 rounder_for(vf32 magnitude, int fraction, float smallest) {
  vf32 binade = at_least((vf32)((vi32)magnitude & 0x7f800000), splat_f32(smallest));
  return (vf32)((vu32)binade + ((23 - fraction) << 23));
}

INLINE vf32 round_small(vf32 x, int fraction, float smallest, float largest) {
  vf32 magnitude = at_most(abs_f32(x), splat_f32(largest));
  vf32 rounder = rounder_for(magnitude, fraction, smallest);
  return signed_like(magnitude + rounder - rounder, x);
}

// The bits of x in a format of `width` bits. The sum holds the significand in its lowest bits, and
// the significand's leading one completes the exponent.
INLINE vi32 encode_small(vf32 x, int width, int fraction, float smallest, float largest) {
  vf32 magnitude = at_most(abs_f32(x), splat_f32(largest));
  vf32 rounder = rounder_for(magnitude, fraction, smallest);
  vu32 exponent = (vu32)rounder - (vu32)rounder_for(splat_f32(0), fraction, smallest);
  vu32 bits = (exponent >> (23 - fraction)) + ((vu32)(magnitude + rounder) - (vu32)rounder);
  vi32 sign = splat_i32(1 << (width - 1));
  return select_i32(isnan_f32(x), sign - 1, (vi32)bits) | ((vi32)x >> 31 & sign);
}

INLINE vu16 f16_from_f32(vf32 x) {
#if LANES == 16
  return (vu16)__builtin_ia32_vcvtps2ph512_mask(x, 0, (vi16){0}, 0xffff);
#elif LANES == 8
  return (vu16)__builtin_ia32_vcvtps2ph256(x, 0);
#else // 65536 has the bits of infinity.
  return __builtin_convertvector(encode_small(x, 16, 10, 0x1p-14f, 65536), vu16);
#endif
}

INLINE vf32 f32_from_f16(vu16 bits) {
#if LANES == 16
  return opaque(__builtin_ia32_vcvtph2ps512_mask((vi16)bits, splat_f32(0), 0xffff, 4));
#elif LANES == 8
  return opaque(__builtin_ia32_vcvtph2ps256((vi16)bits));
#else
  vi32 magnitude = i32_from_u16(bits) & 0x7fff;
  vi32 normal = ((magnitude << 13) + (112 << 23)) | ((magnitude >= 0x7c00) & 0x7f800000);
  vf32 value = select_f32(magnitude < 0x400, f32_from_i32(magnitude) * 0x1p-24f, (vf32)normal);
  return signed_like(value, f32_from_bf16(bits));
#endif
}

INLINE vf32 round_f16(vf32 x) { return f32_from_f16(f16_from_f32(x)); }
INLINE vf32 round_f8e4m3(vf32 x) { return round_small(x, 3, 0x1p-6f, 448); }
INLINE vf32 round_f8e5m2(vf32 x) { return round_small(x, 2, 0x1p-14f, 57344); }
INLINE vu8 f8e4m3_from_f32(vf32 x) { return low_bytes(encode_small(x, 8, 3, 0x1p-6f, 448)); }
INLINE vu8 f8e5m2_from_f32(vf32 x) { return low_bytes(encode_small(x, 8, 2, 0x1p-14f, 57344)); }

// An f8e5m2 is the upper byte of an f16.
INLINE vf32 f32_from_f8e5m2(vu8 bits) { return f32_from_f16(i16_from_i8(bits) << 8); }

// With a zero above its exponent, an f8e4m3 is an f16 that is 256 times too small. Only NaN, which
// is all ones, carries into that zero when 1 is added, and so becomes an f16 NaN.
INLINE vf32 f32_from_f8e4m3(vu8 bits) {
  vu16 moved = i16_from_i8(bits) << 7 & 0xbfff;
  return f32_from_f16(moved | ((moved + 0x80) & 0x4000)) * 256.0f;
}
