# Pose estimation: the similarity of each detection to each person, over 17 joints.
input found: f32[3000, 1, 17, 2] ~ uniform(0, 20)
input truth: f32[200, 17, 2] ~ uniform(0, 20)
input is_visible: bool[200, 17]
input area: f32[200, 1] ~ uniform(1000, 9000)
input sigma: f32[17] ~ uniform(0.05, 0.2)
squared = sum((found - truth) * (found - truth), axis=-1)
near = exp(-squared / (2 * area * sigma * sigma))
output score = sum(near * f32(is_visible), axis=-1) / (sum(f32(is_visible), axis=-1) + 1e-9)
