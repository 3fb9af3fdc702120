# A two-stage detector applies its regressed offsets to the anchors.
input anchors: f32[250000, 4] ~ uniform(0, 800)
input offsets: f32[8, 250000, 4] ~ normal(0, 0.3)
size = anchors[:, 2:] - anchors[:, :2]
centre = anchors[:, :2] + size * (0.5 + offsets[:, :, :2])
half = 0.5 * size * exp(minimum(offsets[:, :, 2:], 4.135))
output boxes = clamp(concat([centre - half, centre + half], -1), 0, 800)
