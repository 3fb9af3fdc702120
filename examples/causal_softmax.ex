# Attention probabilities: scale, mask the future, softmax.
dim H = 32
dim S = 1024
type T = f32

input scores: T[H, S, S] ~ normal(0, 8)

visible = iota(S)[None, :] <= iota(S)[:, None]
output p = softmax(where(visible, scores * 0.125, -inf))
