# A mixture of experts picks eight experts for each token, and renormalises their weights.
dim B = 131072
dim E = 128

input logits: f32[B, E]

top, expert = topk(softmax(logits), 8)
output weight = top / sum(top, axis=-1, keepdims=true)
output expert
