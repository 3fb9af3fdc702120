# GRPO: rewards are standardised in groups of 8, and weigh each token's ratio.
input reward: f32[512, 8]
input log_p, old_log_p, reference: f32[512, 8, 1500] ~ uniform(-2, 0)
input counted: bool[512, 8, 1500]
advantage = (reward - mean(reward, axis=-1, keepdims=true)) / (sqrt(var(reward, axis=-1, keepdims=true)) + 1e-4)
gap = reference - log_p
token = 0.04 * (exp(gap) - gap - 1) - exp(log_p - old_log_p) * advantage[:, :, None]
output loss = sum(token * f32(counted), -1) / (sum(f32(counted), -1) + 1)
