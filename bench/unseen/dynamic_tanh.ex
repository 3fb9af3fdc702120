# The gradients of a dynamic tanh, which stands in for a layer norm.
input x, dy: bf16[12000, 1152]
input gamma: f32[1152]
t = tanh(0.5 * f32(x))
inner = f32(dy) * gamma * (1 - t * t)
output dx = bf16(0.5 * inner)
output dgamma = sum(f32(dy) * t, axis=0)
output dbeta = sum(f32(dy), axis=0)
output dalpha = sum(inner * f32(x))
