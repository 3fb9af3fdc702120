// Each float to and from the integer of its width: a u8, i16, i32 or i64.

INLINE vi32 bits_of_f8e4m3(vf32 x) { return wrap_u8(byte_of_f8e4m3(x)); }
// For a value that is an f8e5m2 already. Unlike a cast, it keeps an infinity.
INLINE vi32 bits_of_f8e5m2(vf32 x) { return i32_from_u16(f16_from_f32(x)) >> 8; }
INLINE vi32 bits_of_f16(vf32 x) { return i32_from_i16(f16_from_f32(x)); }
INLINE vi32 bits_of_bf16(vf32 x) { return bf16_in_high_bits(x) >> 16; }
INLINE vi32 bits_of_f32(vf32 x) { return (vi32)x; }
INLINE vi64 bits_of_f64(vf64 x) { return (vi64){(half_i64)x.low, (half_i64)x.high}; }

INLINE vf32 f8e4m3_of_bits(vi32 x) { return f32_from_f8e4m3(low_bytes(x)); }
INLINE vf32 f8e5m2_of_bits(vi32 x) { return f32_from_f8e5m2(low_bytes(x)); }
INLINE vf32 f16_of_bits(vi32 x) { return f32_from_f16(low_shorts(x)); }
INLINE vf32 bf16_of_bits(vi32 x) { return (vf32)((vu32)x << 16); }
INLINE vf32 f32_of_bits(vi32 x) { return (vf32)x; }
INLINE vf64 f64_of_bits(vi64 x) { return (vf64){(half_f64)x.low, (half_f64)x.high}; }
