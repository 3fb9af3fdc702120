# Each ion's screened Coulomb energy, in a periodic box.
input position: f64[2000, 3] ~ uniform(0, 30)
input charge: f64[2000]
offset = position[:, None] - position
nearest = offset - 30 * round(offset / 30)
r = sqrt(sum(nearest * nearest, axis=-1) + 0.25)
output energy = 0.5 * charge * sum(charge * exp(-0.4 * r) / r, axis=-1)
