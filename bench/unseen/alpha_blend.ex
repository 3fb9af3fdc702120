# Compositing: an RGBA image over an RGB one, in integers.
input front: u8[8, 1080, 1920, 4] ~ uniform(0, 256)
input back: u8[8, 1080, 1920, 3] ~ uniform(0, 256)
alpha = i32(front[:, :, :, 3:])
output y = u8((i32(front[:, :, :, :3]) * alpha + i32(back) * (255 - alpha) + 127) // 255)
