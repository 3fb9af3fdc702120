# Attention as the textbook writes it. The scores never reach memory.
dim H = 16
dim S = 2048

input q, k, v: f32[H, S, 32]

scores = q @ transpose(k) / sqrt(32.0)
output y = softmax(where(iota(S)[:, None] >= iota(S), scores, -inf)) @ v
