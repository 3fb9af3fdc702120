# The result has fewer elements than the product that it is made of, and no place in its domain.
# sizes: R=301; R=5471
# kernels: 1
# traffic: 1.01
dim R = 1000000
input points: f32[R, 3]
input rotation: f32[3, 3]
moved = points @ rotation
output projected = moved[:, :2] * moved[:, 2:]
