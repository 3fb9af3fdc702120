# The bias and activation that follow a transformer's first feed-forward matmul.
dim B = 8192
dim D = 4096
type T = f32

input x: T[B, D]
input bias: T[D]

output y = gelu(x + bias)
