# Fluid flow on a D2Q9 lattice: each cell relaxes towards its equilibrium.
input f: f64[800, 1000, 9] ~ uniform(0.05, 0.2)
input cx, cy: f64[9] ~ uniform(-1, 1)
input w: f64[9] ~ uniform(0, 0.4)
density = sum(f, axis=-1, keepdims=true)
ux = sum(f * cx, axis=-1, keepdims=true) / density
uy = sum(f * cy, axis=-1, keepdims=true) / density
along = cx * ux + cy * uy
equilibrium = density * w * (1 + 3 * along + 4.5 * along * along - 1.5 * (ux * ux + uy * uy))
output relaxed = f - (f - equilibrium) / 0.6
