input x: f32[4, 8]
input w: f32[4]
output y = rmsnorm(x, w)  # error: rmsnorm
