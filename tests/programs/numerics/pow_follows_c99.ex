# given a = -8, -2, 0, 1, -1, -inf
# given b = 0.3333333333333333, 3, 0, nan, inf, 0.5
input a, b: f32[6]
output y = a ** b
