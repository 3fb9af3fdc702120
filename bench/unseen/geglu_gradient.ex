# The backward pass of a gated tanh-GELU.
input gate, up, dy: bf16[4096, 3072]
g = f32(gate)
t = tanh(0.7978845608 * (g + 0.044715 * g * g * g))
slope = 0.5 * (1 + t) + 0.5 * g * (1 - t * t) * (0.7978845608 + 0.1070322243 * g * g)
output d_up = bf16(f32(dy) * 0.5 * g * (1 + t))
output d_gate = bf16(f32(dy) * f32(up) * slope)
