# Mamba-2: the decay between every two steps of a chunk, applied to its scores.
input rate: f32[16, 24, 8, 64] ~ uniform(-0.2, 0)
input scores: f32[16, 1, 8, 64, 64]
total = cumsum(rate, axis=-1)
gap = total[..., :, None] - total[..., None, :]
output y = scores * exp(where(iota(64)[:, None] >= iota(64), gap, -inf))
