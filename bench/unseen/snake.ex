# A neural audio codec's periodic activation.
input x: f32[4, 96, 44100]
input alpha: f32[96, 1] ~ uniform(0.5, 2)
output y = x + square(sin(alpha * x)) / (alpha + 1e-9)
