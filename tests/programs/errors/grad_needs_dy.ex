input x: f32[4]
output dx = grad(x * x, x)  # error: grad: y is f32[4], so it needs a dy of that shape
