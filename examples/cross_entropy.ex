# Per-token loss over Llama 3's vocabulary. A row is too long for registers.
dim B = 1024
dim V = 128256
type T = bf16

input logits: T[B, V] ~ normal(0, 4)
input target: i64[B] ~ uniform(0, V)

z = f32(logits)
output loss = logsumexp(z, axis=-1) - take_along(z, target[:, None], axis=-1)[:, 0]
