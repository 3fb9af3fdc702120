// Conversions among the types that kernels compute in. A float becomes an integer by truncating and
// saturating, and NaN becomes 0, which the instruction gives only from f32 to i32.

DEVICE bool bool_from_i32(int x) { return x != 0; }
DEVICE bool bool_from_i64(long long x) { return x != 0; }
DEVICE bool bool_from_f32(float x) { return x != 0; }
DEVICE bool bool_from_f64(double x) { return x != 0; }

DEVICE int i32_from_bool(bool x) { return (int)x; }
DEVICE int i32_from_i64(long long x) { return (int)x; }
DEVICE int i32_from_f32(float x) { return __float2int_rz(x); }
DEVICE int i32_from_f64(double x) { return x != x ? 0 : __double2int_rz(x); }

DEVICE long long i64_from_bool(bool x) { return (long long)x; }
DEVICE long long i64_from_i32(int x) { return (long long)x; }
DEVICE long long i64_from_f32(float x) { return x != x ? 0 : __float2ll_rz(x); }
DEVICE long long i64_from_f64(double x) { return x != x ? 0 : __double2ll_rz(x); }

DEVICE float f32_from_bool(bool x) { return (float)x; }
DEVICE float f32_from_i32(int x) { return (float)x; }
DEVICE float f32_from_i64(long long x) { return (float)x; }
DEVICE float f32_from_f64(double x) { return (float)x; }

DEVICE double f64_from_bool(bool x) { return (double)x; }
DEVICE double f64_from_i32(int x) { return (double)x; }
DEVICE double f64_from_i64(long long x) { return (double)x; }
DEVICE double f64_from_f32(float x) { return (double)x; }

DEVICE int i8_from_f32(float x) { return min(max(i32_from_f32(x), -128), 127); }
DEVICE int u8_from_f32(float x) { return min(max(i32_from_f32(x), 0), 255); }
DEVICE int i16_from_f32(float x) { return min(max(i32_from_f32(x), -32768), 32767); }
DEVICE int i8_from_f64(double x) { return min(max(i32_from_f64(x), -128), 127); }
DEVICE int u8_from_f64(double x) { return min(max(i32_from_f64(x), 0), 255); }
DEVICE int i16_from_f64(double x) { return min(max(i32_from_f64(x), -32768), 32767); }
DEVICE int wrap_i8(int x) { return (signed char)x; }
DEVICE int wrap_u8(int x) { return x & 0xff; }
DEVICE int wrap_i16(int x) { return (short)x; }
