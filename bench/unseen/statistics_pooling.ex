# Speaker verification: an attention-weighted mean and deviation over time.
input x, scores: f32[24, 1536, 301]
w = softmax(scores)
average = sum(w * x, -1)
spread = sqrt(maximum(sum(w * x * x, -1) - average * average, 1e-6))
output pooled = concat([average, spread], 1)
