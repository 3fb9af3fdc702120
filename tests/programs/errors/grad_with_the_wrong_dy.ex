input x: f32[3, 4]
output dx = grad(x * x, x, x[0])  # error: dy must have the shape of y, f32[3, 4], but it is f32[4]
