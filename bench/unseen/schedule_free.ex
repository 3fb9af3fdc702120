# Schedule-free AdamW's step, which keeps an average beside the iterate.
input y, z, gradient: f32[6000000]
input moment: f32[6000000] ~ uniform(0, 1)
output moment_next = 0.999 * moment + 0.001 * gradient * gradient
step = gradient / (sqrt(moment_next / 0.63) + 1e-8) + 0.01 * y
output y_next = y + 0.002 * (z - y) - 0.00025 * step
output z_next = z - 0.0025 * step
