# Single-cell counts: Pearson residuals under a negative binomial model.
input counts: i16[9000, 2000] ~ uniform(0, 12)
x = f32(counts)
expected = sum(x, axis=1, keepdims=true) * sum(x, axis=0, keepdims=true) / sum(x)
output residual = clamp((x - expected) * rsqrt(expected + expected * expected / 100), -94.9, 94.9)
