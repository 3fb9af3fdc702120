input x: f32[4]
output y = from_fp4(x)  # error: must be integers
