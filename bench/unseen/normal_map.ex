# Surface normals from a depth image, by central differences.
input depth: f32[8, 720, 1280]
dx = 0.5 * (depth[:, 1:-1, 2:] - depth[:, 1:-1, :-2])
dy = 0.5 * (depth[:, 2:, 1:-1] - depth[:, :-2, 1:-1])
inverse = rsqrt(dx * dx + dy * dy + 1)
output normals = stack([-dx * inverse, -dy * inverse, inverse], axis=-1)
