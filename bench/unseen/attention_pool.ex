# Attentive statistics pooling, in a speaker model: a weighted mean and deviation over time.
input x, score: f32[32, 1536, 300]
w = softmax(score)
output centre = sum(w * x, axis=-1)
output spread = sqrt(maximum(sum(w * square(x - centre[:, :, None]), axis=-1), 1e-12))
