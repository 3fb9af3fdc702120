# A mixture of experts' auxiliary loss: each expert's share of the tokens, times its mean probability.
input logits: f32[1000000, 8]
p = softmax(logits)
chosen = f32(argmax(p, axis=-1)[:, None] == iota(8))
output loss = 8 * sum(mean(chosen, axis=0) * mean(p, axis=0))
