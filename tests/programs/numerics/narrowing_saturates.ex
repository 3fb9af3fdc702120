# given x = 1000000000.0, -1000000000.0, nan, 2.9, -2.9, 17, 19, 0.0009765625, 3000000000.0
# want bytes = 127, -128, 0, 2, -2, 17, 19, 0, 127
# want words = 1000000000, -1000000000, 0, 2, -2, 17, 19, 0, 2147483647
# want small = 448, -448, nan, 3, -3, 16, 20, 0, 448
# want coarse = 57344, -57344, nan, 3, -3, 16, 20, 0.0009765625, 57344
input x: f32[9]
output bytes = i8(x)
output words = i32(x)
output small = f32(f8e4m3(x))
output coarse = f8e5m2(x)
