input x: f32[4000000000, 4000000000]  # error: limit
output x
