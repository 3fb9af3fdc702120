input input: f32[4, 6]
half = size(input, -1) // 2
output = relu(input[:, :half])
output output
