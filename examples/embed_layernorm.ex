# BERT's first layer: token and position embeddings, then LayerNorm.
dim B = 64
dim S = 512
dim V = 30522
dim D = 768

input ids: i32[B, S] ~ uniform(0, V)
input tokens: f32[V, D]
input positions: f32[S, D]
input gamma, beta: f32[D]

output y = layernorm(take(tokens, ids) + positions, gamma, beta, eps=1e-12)
