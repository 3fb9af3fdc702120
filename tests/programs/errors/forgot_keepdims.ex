input x: f32[4, 8]
output y = x - mean(x, axis=-1)  # error: keepdims
