input x: f32[2, 0]
output y = max(x, axis=1)  # error: empty
