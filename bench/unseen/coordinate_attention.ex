# A feature map's means along each side, and the map under two gates.
input x: f32[32, 96, 56, 56]
input tall: f32[32, 96, 56, 1]
input wide: f32[32, 96, 1, 56]
output y = x * sigmoid(tall) * sigmoid(wide)
output pooled = concat([mean(y, axis=3), mean(y, axis=2)], -1)
