input x: f32[8, 8]
input g: f32[8, 1]
output y = g * (x - mean(x, axis=-1, keepdims=true)) / sqrt(var(x, axis=-1, keepdims=true))
