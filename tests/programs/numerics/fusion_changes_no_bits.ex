# sizes: T=f32; T=f16; T=bf16
type T = f32
input a, b: T[7, 143] ~ uniform(0.5, 2)
output y = silu(a) * b + exp(-b) * gelu(a)
output z = tanh(a) / sqrt(b) + rsqrt(b[0])
