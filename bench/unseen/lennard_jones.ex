# Molecular dynamics: each atom's force from a list of 40 neighbours.
input position: f32[100000, 3] ~ uniform(0, 12)
input neighbours: i32[100000, 40] ~ uniform(0, 100000)
d = position[:, None, :] - position[neighbours]
inverse = 1 / (sum(d * d, axis=-1, keepdims=true) + 0.8)
sixth = inverse * inverse * inverse
output force = sum(24 * inverse * sixth * (2 * sixth - 1) * d, axis=1)
