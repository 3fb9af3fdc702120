input x: f32[3, 5]
output values, index = topk(x, 4, axis=0)  # error: k is 4, but axis 0 of f32[3, 5] has only 3
