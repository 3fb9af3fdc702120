# Audio companding, to 256 levels.
input samples: i16[64, 240000] ~ uniform(-32768, 32768)
x = f32(samples) / 32768
level = where(x < 0, -1.0, 1.0) * log(1 + 255 * abs(x)) / 5.5452
output code = u8((level + 1) * 127.5 + 0.5)
