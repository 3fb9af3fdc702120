# kernels: 1
# traffic: 1.02
# sizes: B=2 N=12 K=256; B=7 N=5 K=128; B=16 N=6 K=384
dim B = 4
dim N = 8192
dim K = 4096
input packed: u8[N, K // 2] ~ uniform(0, 256)
input scale: f16[N, K // 128] ~ uniform(0.001, 0.02)
input x: f32[B, K]

q = reshape(stack([packed & 15, packed >> 4], axis=-1), [N, K // 128, 128])
output y = x @ transpose(reshape((f32(q) - 8) * f32(scale)[:, :, None], [N, K]))
