input x: f32[3, 5]
output y = windows(x, 6)  # error: window
