# LayerNorm's gradients: sums along rows and down columns over the same data.
dim B = 16384
dim D = 2048
type T = f32

input x, dy: T[B, D]
input gamma: T[D]
input mu: f32[B, 1] ~ normal(0, 0.1)
input rstd: f32[B, 1] ~ uniform(0.5, 2)

def row_mean(a) = mean(a, axis=-1, keepdims=true)

x_hat = (f32(x) - mu) * rstd
g = f32(dy) * gamma
output dx = T(rstd * (g - row_mean(g) - x_hat * row_mean(g * x_hat)))
output dgamma = T(sum(f32(dy) * x_hat, axis=0))
output dbeta = sum(dy, axis=0)
