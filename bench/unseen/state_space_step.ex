# A selective state-space layer, for one new token of each sequence.
input state: f32[128, 5120, 16]
input x, gate, step: f32[128, 5120]
input log_a: f32[5120, 16] ~ uniform(0, 2.8)
input b, c: f32[128, 1, 16]
dt = softplus(step)[:, :, None]
output state_next = state * exp(-dt * exp(log_a)) + dt * b * x[:, :, None]
output y = (sum(state_next * c, axis=-1) + x) * silu(gate)
