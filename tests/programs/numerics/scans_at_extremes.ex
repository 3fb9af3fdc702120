# given x = -inf, -inf, 0, inf, 1, nan, 2
# given a = nan, 2, 0, -1
# given b = 1
# given ones = 1
# want high = -inf, -inf, 0, inf, inf, nan, nan
# want soft = -inf, -inf, 0, inf, inf, nan, nan
# want low = nan, nan, nan, nan, nan, nan, 2
# want h = 1, 3, 1, 0
# want last = 4096
# want counts = 0, 0, 0, 1, 2, 2, 3
input x: f32[7]
input a, b: f32[4]
input ones: bf16[4096]
output high, soft, low = cummax(x), logcumsumexp(x), cummin(x, reverse=true)
output h = linear_scan(a, b)
output last = cumsum(ones)[-1:]
output counts = cumsum(x > 0)
