# The arithmetic is i64. Some results just fit in 32 bits, and those beside them just do not.
# given bytes = 255
# given shorts = -32768
# given words = -2147483648, 2147483647
# want mean = 255
# want fits = 2147481900
# want spills = 2147484195
# want square = 1073741824
# want doubled = 2147483648
# want negated = 2147483648, -2147483647
# want quotient = 2147483648, -2147483647
# want wrapped = 2550000000
# want shifted = 0
input bytes: u8[40, 9]
input shorts: i16[40]
input words: i32[40]
total = sum(bytes, axis=-1)
output mean = total // 9
output fits = total * 935721 + 2205
output spills = total * 935722 + 2205
output square = i64(shorts) * i64(shorts)
output doubled = square + square
output negated = -i64(words)
output quotient = i64(words) // -1
output wrapped = i64(u8(where(shorts < 0, -1, 0))) * 10000000
output shifted = total >> 33
