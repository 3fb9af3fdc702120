# Sharpening RGB images: each pixel moves away from a cross of its neighbours.
input image: u8[6, 1080, 1440, 3] ~ uniform(0, 256)
x = f32(image)
middle = x[:, 1:-1, 1:-1]
blur = (x[:, :-2, 1:-1] + x[:, 2:, 1:-1] + x[:, 1:-1, :-2] + x[:, 1:-1, 2:] + 4 * middle) / 8
output sharp = u8(clamp(middle + 1.5 * (middle - blur), 0, 255))
