# Scale a gradient by its global norm: one reduction over everything, then a second pass.
dim N = 33554432

input g: f32[N]

norm = sqrt(sum(g * g))
output g = g * minimum(1 / (norm + 1e-6), 1)
output norm
