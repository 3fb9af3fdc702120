input x: f32[1, 1, 1, 1, 1, 1, 1, 6]
y = x[..., ::2]  # error: this needs a rank above 8
output dx = grad(sum(y), x)
