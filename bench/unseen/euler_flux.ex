# Gas dynamics: Rusanov's flux between neighbouring cells.
input density: f64[2500001] ~ uniform(0.8, 1.2)
input momentum: f64[2500001] ~ uniform(-0.3, 0.3)
input energy: f64[2500001] ~ uniform(2, 3)
u = momentum / density
p = 0.4 * (energy - 0.5 * momentum * u)
speed = abs(u) + sqrt(1.4 * p / density)
fastest = maximum(speed[1:], speed[:-1])
def flux(f, q, s) = 0.5 * (f[1:] + f[:-1] - s * (q[1:] - q[:-1]))
output mass_flux = flux(momentum, density, fastest)
output momentum_flux = flux(momentum * u + p, momentum, fastest)
output energy_flux = flux(u * (energy + p), energy, fastest)
