# Gaussian splatting: each covariance is projected to the screen, and inverted there.
input covariance: f32[1000000, 3, 3] ~ uniform(0, 0.1)
input jacobian: f32[1000000, 2, 3] ~ uniform(0, 1)
c = jacobian @ covariance @ transpose(jacobian, 1, 2)
xx = c[:, 0, 0] + 1
yy = c[:, 1, 1] + 1
determinant = xx * yy - c[:, 0, 1] * c[:, 1, 0]
output conic = stack([yy, -c[:, 0, 1], xx], axis=-1) / determinant[:, None]
