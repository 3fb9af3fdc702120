# Cross entropy, with a penalty that keeps the logits from drifting.
dim V = 32000
type T = f32

input logits: T[..., V]
input target: i64[...] ~ uniform(0, V)

z = f32(logits)
total = logsumexp(z, axis=-1)
chosen = take_along(z, target[..., None], axis=-1)[..., 0]
output loss = mean(total - chosen + 1e-4 * total * total)
