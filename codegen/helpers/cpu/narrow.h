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

INLINE vi32 i32_from_i16(vu16 x) { return wrap_i16(i32_from_u16(x)); }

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
typedef union {
  vi32 whole;
  vu16 shorts;
  vu8 bytes;
} Packed;
INLINE vi32 pick_bytes(vi32 x, long long from) {
  return (vi32)__builtin_ia32_pshufb256((packed_char)x,
                                        (packed_char)(half_i64){from, from, from, from});
}
#endif

INLINE vu8 low_bytes(vi32 x) {
#if LANES == 16 // GCC 12 would narrow each lane alone.
  return (vu8)__builtin_ia32_pmovdb512_mask(x, (Bytes16){0}, 0xffff);
#elif LANES == 8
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

INLINE vu16 low_shorts(vi32 x) { return high_shorts((vi32)((vu32)x << 16)); }

// Adding half a place rounds into the upper 16 bits. A tie must leave them even, so nothing is
// added if they are even already and the lower bits are 0 or a half.
INLINE vi32 carry_to_bf16(vf32 x) {
  vi32 bits = (vi32)x, half = splat_i32(0x8000), others = splat_i32(0x17fff);
#if LANES == 16 && !defined __clang__
  return __builtin_ia32_paddd512_mask(bits, half, bits,
                                      __builtin_ia32_ptestmd512(bits, others, 0xffff));
#elif LANES == 8
  return (vi32)((vu32)bits + (vu32)__builtin_ia32_psignd256(half, bits & others));
#else
  return (vi32)((vu32)bits + (vu32)(half & ((bits & others) != 0)));
#endif
}

// For an x whose NaNs have 16 low zero bits, as do all that arithmetic on bf16 values makes.
INLINE vf32 round_clean_bf16(vf32 x) { return (vf32)(carry_to_bf16(x) & ~0xffff); }

INLINE vi32 ones_if_nan(vi32 bits, vf32 x) {
#if LANES == 16
  return select_i32(isnan_f32(x), splat_i32(-1), bits);
#else
  return bits | isnan_f32(x);
#endif
}

// Other NaNs could carry into a number, so they become all ones.
INLINE vi32 bf16_in_high_bits(vf32 x) { return ones_if_nan(carry_to_bf16(x), x); }

INLINE vf32 round_bf16(vf32 x) { return (vf32)(bf16_in_high_bits(x) & ~0xffff); }
INLINE vu16 bf16_from_f32(vf32 x) { return high_shorts(bf16_in_high_bits(x)); }
INLINE vf32 f32_from_bf16(vu16 bits) { return (vf32)((vu32)i32_from_u16(bits) << 16); }

INLINE vf32 binade_at_least(vf32 magnitude, float smallest) {
  return at_least((vf32)((vi32)magnitude & 0x7f800000), splat_f32(smallest));
}

// Adds and takes away the power of two whose last place, as an f32, is the last place of x in a
// format with `fraction` bits and the given smallest normal number.
INLINE vf32 round_small(vf32 x, int fraction, float smallest, float largest) {
  vf32 magnitude = at_most(abs_f32(x), splat_f32(largest));
  vf32 rounder = (vf32)((vu32)binade_at_least(magnitude, smallest) + ((23 - fraction) << 23));
  return signed_like(magnitude + rounder - rounder, x);
}

// The size of x, saturated. A NaN becomes the number that would have its format's highest code.
INLINE vf32 encodable_size(vf32 x, float largest, float not_a_number) {
  vf32 size = at_most(abs_f32(x), splat_f32(largest));
  return (vf32)minimum_i32((vi32)size, (vi32)splat_f32(not_a_number));
}

// The lowest `width` bits are x in a format of that width. The rounder brings the exponent in its
// own lowest bits, the sum adds the significand there, and its leading one completes the exponent.
INLINE vi32 encode_small(vf32 x, vf32 size, int width, int fraction, float smallest) {
  vu32 binade = (vu32)binade_at_least(size, smallest);
  vu32 offset = ((23 - fraction) << 23) - ((vu32)splat_f32(smallest) >> (23 - fraction));
  vf32 rounder = (vf32)(binade + offset + (binade >> (23 - fraction)));
  return (vi32)((vu32)(size + rounder) | ((vu32)x & 0x80000000) >> (32 - width));
}

INLINE vu16 f16_from_f32(vf32 x) {
#if LANES == 16
  return (vu16)__builtin_ia32_vcvtps2ph512_mask(x, 0, (vi16){0}, 0xffff);
#elif LANES == 8
  return (vu16)__builtin_ia32_vcvtps2ph256(x, 0);
#else // 65536 has the bits of infinity.
  return __builtin_convertvector(
      encode_small(x, encodable_size(x, 65536, 131008), 16, 10, 0x1p-14f), vu16);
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

INLINE vf32 size_as_f8e4m3(vf32 x) { return encodable_size(x, 448, 480); }
INLINE vf32 size_as_f8e5m2(vf32 x) { return encodable_size(x, 57344, 114688); }

// Each lane's lowest byte is the one that memory holds.
INLINE vi32 byte_of_f8e4m3(vf32 x) { return encode_small(x, size_as_f8e4m3(x), 8, 3, 0x1p-6f); }
INLINE vi32 byte_of_f8e5m2(vf32 x) { return encode_small(x, size_as_f8e5m2(x), 8, 2, 0x1p-14f); }

INLINE vbool bool_from_u8(vu8 x) { return bool_from_i32(i32_from_u8(x)); }
INLINE vu8 u8_from_bool(vbool x) { return low_bytes(i32_from_bool(x)); }
INLINE vu8 f8e4m3_from_f32(vf32 x) { return low_bytes(byte_of_f8e4m3(x)); }
INLINE vu8 f8e5m2_from_f32(vf32 x) { return low_bytes(byte_of_f8e5m2(x)); }

// An f8e5m2 is the upper byte of an f16.
INLINE vf32 f32_from_f8e5m2(vu8 bits) { return f32_from_f16(i16_from_i8(bits) << 8); }

// With a zero above its exponent, an f8e4m3 is an f16 that is 256 times too small. Only NaN, which
// is all ones, carries into that place when 1 is added, and so becomes an f16 NaN.
INLINE vf32 f32_from_f8e4m3(vu8 bits) {
  vu16 moved = i16_from_i8(bits) << 7; // With a second sign bit in that place.
  return f32_from_f16(moved ^ ((moved + 0x80) & 0x4000)) * 256.0f;
}
