# sizes: N=4; N=70000
# given offset = 3000
dim N = 4
input offset: f32
x = offset + (f32(iota(N) % 4) * 0.5 - 0.75)
# Even a centred variance feels the rounding of so large a mean, so only 16 bits are judged.
output spread = f16(var(x))
output y = bf16(layernorm(x))
