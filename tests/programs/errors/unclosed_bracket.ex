input x: f32[4]
y = relu(x  # error: (
output y
