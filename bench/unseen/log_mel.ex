# A speech model's features: the logarithm, held within 8 of each clip's peak.
input power: f32[48, 128, 3000] ~ uniform(0, 100)
level = log(maximum(power, 1e-10)) * 0.4342944819
output features = (maximum(level, max(level, axis=[1, 2], keepdims=true) - 8) + 4) / 4
