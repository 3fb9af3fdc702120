# Eight tokens through 4-bit weights, which are unpacked in registers and never stored.
dim B = 8
dim N = 14336
dim K = 4096

input packed: u8[N, K // 2] ~ uniform(0, 256)
input scale: f16[N, K // 128] ~ uniform(0.001, 0.02)
input x: f32[B, K]

q = reshape(stack([packed & 15, packed >> 4], axis=-1), [N, K // 128, 128])
w = reshape((f32(q) - 8) * f32(scale)[:, :, None], [N, K])
output y = x @ transpose(w)
