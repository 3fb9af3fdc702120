# A protein's torsion angles, as their cosines, from four atoms each.
input atoms: f32[1500000, 4, 3]
def minor(a, b, i, j) = a[:, i] * b[:, j] - a[:, j] * b[:, i]
def cross(a, b) = stack([minor(a, b, 1, 2), minor(a, b, 2, 0), minor(a, b, 0, 1)], axis=-1)
axle = atoms[:, 2] - atoms[:, 1]
near = cross(atoms[:, 1] - atoms[:, 0], axle)
far = cross(axle, atoms[:, 3] - atoms[:, 2])
lengths = sum(near * near, axis=-1) * sum(far * far, axis=-1)
output cosine = sum(near * far, axis=-1) * rsqrt(lengths + 1e-6)
