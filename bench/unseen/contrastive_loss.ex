# A sigmoid loss over every pair of an image and a text.
input similarity: f32[4096, 4096] ~ uniform(-1, 1)
label = where(iota(4096) == iota(4096)[:, None], 1.0, -1.0)
output loss = sum(softplus(-label * (10 * similarity - 10))) / 4096
