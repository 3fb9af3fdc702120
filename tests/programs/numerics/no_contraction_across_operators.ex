# given x = 1.1, 0.7, -0.3
input x: f32[3]
output p = softmax(x * 3e10)
