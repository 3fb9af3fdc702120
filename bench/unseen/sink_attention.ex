# gpt-oss: each head's softmax has one more logit, a sink that takes weight and gives nothing.
input scores: bf16[8, 64, 256, 129]
input sink: f32[64, 1, 1]
s = f32(scores) * 0.125
top = maximum(max(s, axis=-1, keepdims=true), sink)
e = exp(s - top)
output p = bf16(e / (sum(e, axis=-1, keepdims=true) + exp(sink - top)))
