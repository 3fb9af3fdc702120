# Llama's gated activation. Gate and value are the halves of one projection.
dim B = 4096
dim D = 14336
type T = bf16

input h: T[B, 2 * D]

output y = silu(h[:, :D]) * h[:, D:]
