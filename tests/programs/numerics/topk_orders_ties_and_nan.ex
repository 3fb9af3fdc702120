# The rows are written out, held whole, and streamed in chunks.
# sizes: N=4; N=100; N=70000
# given x = -0.0, -inf, 0, nan
# given whole = -9223372036854775808
# want values = nan, -0.0, 0
# want index = 3, 0, 2
# want wide = nan, -0.0, 0
# want wide_index = 3, 0, 2
# want lowest_index = 0, 1, 2
# want rising_from_end = 1, 2, 3
dim N = 4
input x: f32[4]
input whole: i64[N]
row = where(iota(N) < 4, take(x, iota(N) & 3), -inf)
output values, index = topk(row, 3)
output wide, wide_index = topk(f64(row), 3)
output lowest, lowest_index = topk(whole, 3)
output rising_from_end = N - topk(iota(N) * 3000000000, 3).indices
