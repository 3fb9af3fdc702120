input x: f32[4, 8]
output y = reshape(x, [5, 7])  # error: 32
