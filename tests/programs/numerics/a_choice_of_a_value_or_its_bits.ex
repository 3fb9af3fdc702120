# With AVX-512, Clang would merge such a choice into one instruction, and get the last one wrong.
input a, b: f32[64]
input c, d: f64[64]
input i, j: i32[64] ~ uniform(-100000, 100000)
input k, l: i64[64] ~ uniform(-100000, 100000)
output single = where(a > b, copysign(a, b), a)
output double = where(c > d, copysign(c, d), c)
output word = where(i > j, i, (i & 255) | (j & -256))
output wide = where(k > l, (k & 255) | (l & -256), l)
output power = c ** f64(i % 5)
