# Eight antennas' complex samples are weighted and added, and the power is kept.
input samples: f32[2000, 512, 8, 2]
input weight: f32[512, 8, 2]
real = sum(samples[..., 0] * weight[..., 0] - samples[..., 1] * weight[..., 1], -1)
imaginary = sum(samples[..., 0] * weight[..., 1] + samples[..., 1] * weight[..., 0], -1)
output power = real * real + imaginary * imaginary
