# Discrete survival: each patient's curve over 60 months, and the time expected.
input logits: f32[150000, 60]
output survival = exp(-cumsum(softplus(logits - 4), axis=-1))
output expected = sum(survival, axis=-1)
