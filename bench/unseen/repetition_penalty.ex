# Decoding: logits of tokens already seen are penalised, and the best is picked.
input logits: f16[128, 50257]
input seen: u8[128, 50257] ~ uniform(0, 3)
x = f32(logits)
penalised = where(seen > 0, where(x > 0, x / 1.2, x * 1.2), x) - 0.1 * f32(seen)
output log_p = log_softmax(penalised / 0.7)
output best = argmax(penalised, axis=-1)
