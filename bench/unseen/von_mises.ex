# Finite elements: each point's stress from its strain, and the equivalent stress.
input strain: f64[1000000, 6]
input shear, lame: f64[1000000, 1] ~ uniform(50, 100)
normal = 2 * shear * strain[:, :3] + lame * sum(strain[:, :3], axis=-1, keepdims=true)
tangent = shear * strain[:, 3:]
deviator = normal - mean(normal, axis=-1, keepdims=true)
output stress = concat([normal, tangent], -1)
output equivalent = sqrt(1.5 * sum(deviator * deviator, axis=-1) + 3 * sum(tangent * tangent, axis=-1))
