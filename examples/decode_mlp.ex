# Llama's feed-forward block for a few tokens: the weights are the traffic.
dim B = 4
dim D = 4096
dim F = 11008
type T = bf16

input x: T[B, D]
input norm: T[D]
input gate, up: T[F, D] ~ normal(0, 0.02)
input down: T[D, F] ~ normal(0, 0.02)

h = rmsnorm(x, norm)
output y = x + (silu(h @ transpose(gate)) * (h @ transpose(up))) @ transpose(down)
