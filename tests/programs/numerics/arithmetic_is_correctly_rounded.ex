# sizes: T=f32; T=f64; T=f16; T=bf16
# want root = 1
type T = f32
input a, b, c: T[1003]
input p: T[1003] ~ uniform(1, 100)
output y = (a * b + c) / p - a
output root = sqrt(p * p) == p
