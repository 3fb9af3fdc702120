# A tracer carried by the wind, with upwind fluxes between cells.
input tracer: f64[60, 242, 242]
input u: f64[60, 240, 241]
input v: f64[60, 241, 240]
east = u * where(u > 0, tracer[:, 1:-1, :-1], tracer[:, 1:-1, 1:])
north = v * where(v > 0, tracer[:, :-1, 1:-1], tracer[:, 1:, 1:-1])
output later = tracer[:, 1:-1, 1:-1] - 0.1 * (east[:, :, 1:] - east[:, :, :-1] + north[:, 1:] - north[:, :-1])
