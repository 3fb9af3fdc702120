# Face recognition: an angular margin on the true class's cosine, and the loss that follows.
input cosine: f32[1024, 10575] ~ uniform(-0.9, 0.9)
input label: i64[1024, 1] ~ uniform(0, 10575)
widened = cosine * 0.8776 - sqrt(1 - cosine * cosine) * 0.4794
logits = 64 * where(label == iota(10575), widened, cosine)
output loss = logsumexp(logits, axis=-1, keepdims=true) - take_along(logits, label, -1)
