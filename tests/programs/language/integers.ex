input a: i32[41] ~ uniform(-1000, 1000)
input n: i32[41] ~ uniform(0, 12)
output b, c, d, e, f = a << n, a >> n, a & 255 | n, a ^ n, ~a
output g, h, i, j = abs(a), maximum(a, n), u8(a), i64(a) * 5000000000
