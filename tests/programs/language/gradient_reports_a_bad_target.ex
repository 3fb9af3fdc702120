# given target = 1, 5
input logits: f32[2, 5]
input target: i64[2]
loss = cross_entropy(logits, target)  # fails: out of range
output dlogits = grad(sum(loss), logits)
