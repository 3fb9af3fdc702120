# The Lion optimiser's step, with weights and gradients of 16 bits.
input p, g: bf16[16000000]
input m: f32[16000000]
blend = 0.9 * m + 0.1 * f32(g)
direction = f32(blend > 0) - f32(blend < 0)
output p_next = bf16(f32(p) * 0.9999 - 1e-4 * direction)
output m_next = 0.99 * m + 0.01 * f32(g)
