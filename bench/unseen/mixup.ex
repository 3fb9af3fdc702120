# Augmentation: each image is blended with that at the batch's other end, and normalised.
input images: u8[96, 3, 224, 224]
input share: f32[96, 1, 1, 1] ~ uniform(0, 1)
input centre: f32[3, 1, 1]
input spread: f32[3, 1, 1] ~ uniform(50, 60)
output y = (share * f32(images) + (1 - share) * f32(flip(images, 0)) - centre) / spread
