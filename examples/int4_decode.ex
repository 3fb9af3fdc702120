# One token through 4-bit weights, two to a byte, one scale per 128 weights.
dim N = 28672
dim K = 8192

input packed: u8[N, K // 2] ~ uniform(0, 256)
input scale: f16[N, K // 128] ~ uniform(0.001, 0.02)
input x: f32[K]

q = reshape(stack([packed & 15, packed >> 4], axis=-1), [N, K // 128, 128])
w = (f32(q) - 8) * f32(scale)[:, :, None]
output y = sum(reshape(w, [N, K]) * x, axis=-1)
