# Ties, subnormals, saturation and NaN, in rows that a CPU narrows four vectors at a time.
# given x = 0, -0.0, 0.0009765625, 0.00098, -0.0029296875, 0.0146484375, 17, 19, 464, -1e9, inf, nan, 61440
# want small = 0, -0.0, 0, 0.001953125, -0.00390625, 0.015625, 16, 20, 448, -448, 448, nan, 448
# want large = 0, -0.0, 0.0009765625, 0.0009765625, -0.0029296875, 0.015625, 16, 20, 448, -57344, 57344, nan, 57344
input x: f32[4160]
input y, z: bf16[4203] ~ normal(0, 3)
output small, large = f8e4m3(x), f8e5m2(x)
output paired = f8e4m3(y * z * y)
