# A convolutional attention module's gate, and the two maps that its spatial half starts from.
input x: f32[32, 256, 28, 28]
input gate: f32[32, 256, 1, 1]
output y = x * sigmoid(gate)
output maps = concat([mean(y, axis=1, keepdims=true), max(y, axis=1, keepdims=true)], 1)
