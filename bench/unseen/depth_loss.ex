# Monocular depth: the scale-invariant logarithmic loss, over the pixels that have a reading.
input predicted, actual: f32[16, 480, 640] ~ uniform(0.5, 10)
input has_reading: bool[16, 480, 640]
gap = where(has_reading, log(predicted) - log(actual), 0)
count = sum(f32(has_reading), axis=[1, 2])
bias = sum(gap, axis=[1, 2]) / count
output loss = 10 * sqrt(sum(gap * gap, axis=[1, 2]) / count - 0.85 * bias * bias)
