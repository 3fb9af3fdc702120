# given a = -3, 0, inf
# given b = 2, 0, 0
# given c = inf, nan, 2
# want zeroed = nan, nan, 0
# want cancelled = nan, nan, 0
input a, b, c: f32[3]
output y = log(a ** b)
output zeroed = c * 0
output cancelled = c - c
