# Llama's residual add and RMSNorm, spelled out. Both results feed the next layer.
dim B = 8192
dim D = 4096
type T = bf16

input x, residual: T[B, D]
input weight: T[D]

h = x + residual
wide = f32(h)
y = weight * T(wide * rsqrt(mean(wide * wide, axis=-1, keepdims=true) + 1e-6))

output h, y
