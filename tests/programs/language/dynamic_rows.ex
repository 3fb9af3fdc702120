# sizes: B=1; B=3; B=257
dynamic dim B = 64
input x: f32[B, 96]
input w: f32[96]
output y = rmsnorm(x, w)
output average = mean(y, axis=0)
