# The product of weights.ex, with two 4-bit weights in each byte.
dim N = 16384

input x: f32[2, N // 2]
input packed: u8[N, N // 2] ~ uniform(0, 256)

low = f32(packed & 15) - 8
high = f32(packed >> 4) - 8
output y = sum(low * x[0] + high * x[1], axis=-1)
