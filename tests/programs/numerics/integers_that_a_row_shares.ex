# A CPU computes these once for each row, in scalars, which wrap and floor as vectors do.
# given a = 9223372036854775807, -7, 7, -9223372036854775807, 5
# given b = -1, 2, 0, 64, -3
# given c = -2147483648, 2147483647, -7, 9, 1
# given d = -1, 33, 2, 0, -3
input a, b: i64[5, 1]
input c, d: i32[5, 1]
input x: i32[5, 67]
output wide = x + (a * 3 - b + a // b + a % b + (a << b) + (a >> b) + maximum(-a, b))
output narrow = x ^ (c * 3 - d + c // d + c % d + (c << d) + (c >> d) + minimum(-c, d))
output chosen = x + where((c + 1 < c) | ~(a <= b), i32(i8(a)) + i32(u8(c)), i32(a) + i32(bool(d)))
output by_constants = x + (a // -7 + a % 1000 + c // 16 + c % 16 + iota(5)[:, None] * 7 // 3)
