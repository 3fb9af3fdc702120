# Forecasting: each of 21 series is normalised over time, and its statistics are kept.
input x: f32[768, 720, 21]
input gamma, beta: f32[21]
output level = mean(x, axis=1, keepdims=true)
output scale = sqrt(var(x, axis=1, keepdims=true) + 1e-5)
output y = (x - level) / scale * gamma + beta
