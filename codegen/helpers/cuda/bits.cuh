// Each float to and from the integer of its width: a u8, i16, i32 or i64.

DEVICE int bits_of_f8e4m3(float x) { return f8e4m3_from_f32(x); }
// For a value that is an f8e5m2 already. Unlike a cast, it keeps an infinity.
DEVICE int bits_of_f8e5m2(float x) { return f16_from_f32(x) >> 8 & 0xff; }
DEVICE int bits_of_f16(float x) { return (short)f16_from_f32(x); }
DEVICE int bits_of_bf16(float x) { return (short)bf16_from_f32(x); }
DEVICE int bits_of_f32(float x) { return __float_as_int(x); }
DEVICE long long bits_of_f64(double x) { return __double_as_longlong(x); }

DEVICE float f8e4m3_of_bits(int x) { return f32_from_f8e4m3(x); }
DEVICE float f8e5m2_of_bits(int x) { return f32_from_f8e5m2(x); }
DEVICE float f16_of_bits(int x) { return f32_from_f16(x); }
DEVICE float bf16_of_bits(int x) { return f32_from_bf16(x); }
DEVICE float f32_of_bits(int x) { return __int_as_float(x); }
DEVICE double f64_of_bits(long long x) { return __longlong_as_double(x); }
