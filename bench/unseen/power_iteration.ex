# Spectral normalisation: one step of power iteration, and the weights over their largest singular value.
input w: f32[2048, 4608]
input u: f32[2048, 1]
def unit(x) = x * rsqrt(sum(x * x) + 1e-12)
projected = sum(w * unit(sum(w * u, axis=0)), axis=-1)
output u_next = unit(projected)
output normed = w / sum(u_next * projected)
