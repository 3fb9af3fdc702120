# Reaction and diffusion of two chemicals on a periodic grid.
input u, v: f32[2500, 2500] ~ uniform(0, 1)
def laplacian(a) = roll(a, 1, 0) + roll(a, -1, 0) + roll(a, 1, 1) + roll(a, -1, 1) - 4 * a
reacted = u * v * v
output new_u = u + 0.16 * laplacian(u) - reacted + 0.035 * (1 - u)
output new_v = v + 0.08 * laplacian(v) + reacted - 0.1 * v
