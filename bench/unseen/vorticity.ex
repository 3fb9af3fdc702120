# The wind's relative vorticity on a sphere, which is periodic in longitude.
input u, v: f64[37, 361, 360]
input latitude: f64[361, 1] ~ uniform(-1.5, 1.5)
zonal = u * cos(latitude)
eastward = (concat([v[:, :, 1:], v[:, :, :1]], -1) - concat([v[:, :, -1:], v[:, :, :-1]], -1))[:, 1:-1]
output zeta = (eastward / 0.0349 - (zonal[:, 2:] - zonal[:, :-2]) / 0.01745) / (6371000 * cos(latitude[1:-1]))
