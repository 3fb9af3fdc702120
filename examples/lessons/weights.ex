# One vector times a matrix of weights that are stored as W.
type W = f32
dim N = 16384

input x: f32[N]
input w: W[N, N]

output y = sum(f32(w) * x, axis=-1)
