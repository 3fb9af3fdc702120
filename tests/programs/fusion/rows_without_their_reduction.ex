# The slice lands in the domain of a reduction that itself does not. One thread writes each element.
dynamic dim F = 13
input x: f32[3, 3, 3, 2, F + 1]
output spread = var(max(x, axis=4, keepdims=true), axis=[0, 4], keepdims=true)
output first = x[:, :, :, :, 0]
