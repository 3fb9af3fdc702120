# Attention probabilities within a sliding window, beside a learnt sink.
input scores: bf16[16, 1024, 1024]
input sink: f32[16, 1, 1]
behind = iota(1024)[:, None] - iota(1024)
masked = where((behind >= 0) & (behind < 256), f32(scores) * 0.125, -inf)
top = maximum(max(masked, axis=-1, keepdims=true), sink)
weights = exp(masked - top)
output p = bf16(weights / (sum(weights, axis=-1, keepdims=true) + exp(sink - top)))
