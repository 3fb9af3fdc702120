# The backward pass of a batch norm after a ReLU, channels last.
input x, dy: f32[100352, 128]
input centre, weight: f32[128]
input inverse: f32[128] ~ uniform(0.5, 2)
normed = (x - centre) * inverse
g = dy * f32(normed * weight > 0)
output dx = (g - mean(g, axis=0) - normed * mean(g * normed, axis=0)) * weight * inverse
