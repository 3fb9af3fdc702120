# given target = 2, -100, 0
input logits: f32[3, 5]
input target: i64[3]
output loss = cross_entropy(logits, target)
