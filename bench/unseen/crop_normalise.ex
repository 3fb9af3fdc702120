# A data loader: crop, mirror and normalise RGB bytes into planes of halves.
input image: u8[128, 256, 256, 3] ~ uniform(0, 256)
input average, deviation: f32[3] ~ uniform(0.2, 0.5)
crop = flip(image[:, 16:240, 16:240], 2)
output y = f16(permute((f32(crop) / 255 - average) / deviation, [0, 3, 1, 2]))
