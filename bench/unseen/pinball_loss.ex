# Forecasting: the loss of nine predicted quantiles, scaled for each series.
input predicted: f32[20000, 64, 9]
input actual: f32[20000, 64, 1]
input level: f32[9] ~ uniform(0.1, 0.9)
miss = actual - predicted
output loss = sum(maximum(level * miss, (level - 1) * miss), axis=[1, 2]) / sum(abs(actual), axis=[1, 2])
