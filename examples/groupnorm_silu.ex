# A diffusion U-Net's GroupNorm and SiLU. Each group is one long row.
dim N = 16
dim C = 320
dim S = 64
type T = f32

input x: T[N, C, S, S]
input gamma, beta: T[C]

output y = silu(groupnorm(x, 32, gamma, beta))
