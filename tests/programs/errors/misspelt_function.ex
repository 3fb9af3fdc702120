input x: f32[4]
output y = sofmax(x)  # error: softmax
