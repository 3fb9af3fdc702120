# The end of a BERT sublayer at inference: bias, residual, LayerNorm.
dim B = 32768
dim D = 768
type T = f32

input x, residual: T[B, D]
input bias, gamma, beta: T[D]

output y = layernorm(x + bias + residual, gamma, beta)
