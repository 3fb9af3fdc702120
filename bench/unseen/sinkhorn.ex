# Optimal transport: one Sinkhorn iteration in the log domain.
input cost: f32[4096, 3000] ~ uniform(0, 2)
input g: f32[3000]
output f = -0.1 * logsumexp((g - cost) / 0.1, axis=1)
output new_g = -0.1 * logsumexp((f[:, None] - cost) / 0.1, axis=0)
