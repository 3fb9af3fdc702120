# Pose estimation: each joint's expected position under its heat map.
input heat: f32[256, 17, 64, 48]
p = reshape(softmax(reshape(heat, [256, 17, 3072])), [256, 17, 64, 48])
output x = sum(sum(p, axis=2) * f32(iota(48)), axis=-1)
output y = sum(sum(p, axis=3) * f32(iota(64)), axis=-1)
