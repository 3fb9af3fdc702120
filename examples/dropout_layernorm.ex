# The same in training. The random mask never touches memory.
dim B = 32768
dim D = 768
type T = f32

input x, residual: T[B, D]
input bias, gamma, beta: T[D]
input seed: i64

output y = layernorm(dropout(x + bias, 0.1, seed) + residual, gamma, beta)
