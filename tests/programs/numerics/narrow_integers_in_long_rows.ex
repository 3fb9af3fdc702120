# Rows long enough for a CPU to pack them. Each input has a length of its own, and so its own loop.
input a, b: u8[4131] ~ uniform(0, 256)
output wrapped = (a * b + 200 - (a << 3)) ^ ~b
output ordered = where(a < b, maximum(a, 77) // 7, minimum(a >> 1, b) % 10)

input c, d: i8[4163] ~ uniform(-128, 128)
input bias: i8 ~ uniform(-128, -1)
output signed = abs(c) + maximum(c, d) // 3 + minimum(-c, bias) % 5 + (d >> 2)
output compared = (c <= d) ^ (u8(c) < 200)

# These need 16 bits on the way.
input e, f: u8[4195] ~ uniform(0, 256)
input g: i8[4195] ~ uniform(-128, 128)
output average = u8((i32(e) + i32(f) + 1) // 2)
output saturated = u8(clamp(i16(e) * 3 - i16(f) + i16(g), 0, 255))
output product = u8(minimum(i32(e) * i32(f), 40000) // 255)
output mixed = (i16(e) < i16(g)) | (i8(i16(e) + 100) < 0)

input h, k: i16[4227] ~ uniform(-32768, 32768)
input flag: bool[4227]
output shorts = where(flag, h * k, h // 100 - k % 9) + i16(flag) + i16(u8(k))

# This fits neither width, although its operands and its result do.
input m, n: u8[4259] ~ uniform(0, 256)
output too_wide = u8((i32(m) * i32(n) - 30000) // 7 // 100 + (i32(m) * i32(n) * 3 >> 9))
