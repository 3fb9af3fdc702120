# NeRF: the colour and depth of each ray, from 96 samples along it.
input raw: f32[40000, 96, 4]
input distance: f32[40000, 96] ~ uniform(0, 0.05)
thickness = relu(raw[:, :, 3]) * distance
weight = (1 - exp(-thickness)) * exp(thickness - cumsum(thickness, axis=-1))
output colour = sum(weight[:, :, None] * sigmoid(raw[:, :, :3]), axis=1)
output depth = sum(weight * cumsum(distance, axis=-1), axis=-1)
