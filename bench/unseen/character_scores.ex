# Speech recognition: log probabilities of 29 characters, with time first, as a CTC loss takes them.
input logits: f32[256, 1200, 29]
input bias: f32[29]
output scores = permute(log_softmax(logits + bias), [1, 0, 2])
