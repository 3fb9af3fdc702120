# Gaussian splatting: each point's colour, from its first four harmonics and the view.
input coefficients: f32[1200000, 4, 3]
input position: f32[1200000, 3]
d = position * rsqrt(sum(position * position, axis=-1, keepdims=true) + 1e-12)
linear = d[:, 2:] * coefficients[:, 2] - d[:, 1:2] * coefficients[:, 1] - d[:, :1] * coefficients[:, 3]
output colour = relu(0.2820948 * coefficients[:, 0] + 0.4886025 * linear + 0.5)
