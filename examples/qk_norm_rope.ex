# Per-head RMSNorm, rotary embedding, and the move of heads before positions.
dim S = 8192
dim H = 32
dim D = 128
type T = bf16

input q: T[S, H, D]
input weight: T[D]
input cos, sin: T[S, D] ~ uniform(-1, 1)

def rotate_half(x) = concat([-x[..., D // 2:], x[..., :D // 2]], axis=-1)

q = rmsnorm(q, weight)
output y = transpose(q * cos[:, None, :] + rotate_half(q) * sin[:, None, :], 0, 1)
