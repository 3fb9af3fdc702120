# Training-mode BatchNorm, channels last, then a residual and ReLU.
dim N = 32
dim S = 56
dim C = 256
type T = f32

input x, residual: T[N, S, S, C]
input gamma, beta: T[C]

mu = mean(x, axis=[0, 1, 2])
sigma2 = var(x, axis=[0, 1, 2])
output y = relu((x - mu) * rsqrt(sigma2 + 1e-5) * gamma + beta + residual)
output mu, sigma2
