# Rows of whole vectors bypass the cache though they start within a line. A vector of narrow elements
# may be 16 or 32 of them, so some of these results do and some must not.
# sizes: N=104; N=144; N=1064
dim N = 104
input x: f32[9000 // N + 16, N]
output y = x * rsqrt(sum(x * x, axis=-1, keepdims=true))
output short = bf16(y)
output sign = y > 0
output wide = f64(y)
