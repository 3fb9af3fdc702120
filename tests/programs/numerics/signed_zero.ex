# given x = -0.0, 0.0
# want plus = inf, inf
# want negated = inf, -inf
# want scaled = -inf, inf
input x: f32[2]
output plus = 1 / (x + 0)
output negated = 1 / -x
output scaled = 1 / (x * 0)
