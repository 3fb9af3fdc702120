input x: f32[3, 5000]
output values, index = topk(x, 1025)  # error: the limit is 1,024
