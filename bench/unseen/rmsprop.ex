# Centred RMSProp, with momentum.
input p, g, average, velocity: f32[6000000] ~ normal(0, 0.1)
input power: f32[6000000] ~ uniform(0.5, 1)
output power_next = 0.99 * power + 0.01 * g * g
output average_next = 0.99 * average + 0.01 * g
output velocity_next = 0.9 * velocity + g / (sqrt(power_next - average_next * average_next) + 1e-8)
output p_next = p - 0.01 * velocity_next
