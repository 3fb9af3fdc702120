# Two large matmuls, with a little elementwise work between them.
input x, up, down: f32[4096, 4096]
input bias: f32[4096]

output y = relu(x @ up + bias) @ down
