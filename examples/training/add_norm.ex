# A residual connection, and the RMSNorm that follows it.
dim D = 1024
type T = f32

input x, update: T[..., D]
input weight: f32[D]

output h = x + update
output y = rmsnorm(h, weight, eps=1e-6)
