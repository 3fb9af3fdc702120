# given x = 3, 5, 5, nan, 9, nan
# given n = 100, 101, 102, 103
# want highest = 0, 1, 2, 3, 3, 5
# want lowest = 0, 0, 0, 3, 3, 5
# want wrapped = 100, -55, 47, -106
# want cropped = 0, 101, 100, 0
# want filled = 0, 7, 7, 0
input x: f32[6]
input n: i64[4]
output highest = torch.cummax(x, 0)[-1]
output lowest = x.cummin(0).indices
output wrapped = n.cumsum(0, dtype=torch.int8)
output cropped = zeros_like(n).scatter(0, 2 - iota(2), n)
output filled = zeros_like(n).scatter(0, 2 - iota(2), value=7)
