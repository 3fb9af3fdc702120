# A feature pyramid: a coarse map is doubled by repetition, and blended into a fine one.
input coarse: f16[16, 160, 40, 40]
input fine: f16[16, 160, 80, 80]
input weight: f32[2] ~ uniform(0.2, 1)
blocks = reshape(f32(fine), [16, 160, 40, 2, 40, 2])
mixed = (weight[0] * blocks + weight[1] * f32(coarse)[:, :, :, None, :, None]) / sum(weight)
output y = reshape(f16(silu(mixed)), [16, 160, 80, 80])
