# A whole GPT-2 block. Matmuls are compute-bound; everything between them is not.
dim S = 1024
dim D = 768
dim H = 12
type T = f32

input x: T[S, D]
input ln1_w, ln1_b, ln2_w, ln2_b, proj_b, down_b: T[D]
input qkv_w: T[D, 3 * D] ~ normal(0, 0.02)
input proj_w: T[D, D] ~ normal(0, 0.02)
input up_w: T[D, 4 * D] ~ normal(0, 0.02)
input down_w: T[4 * D, D] ~ normal(0, 0.02)
input qkv_b: T[3 * D]
input up_b: T[4 * D]

def heads(a) = transpose(reshape(a, [S, H, D // H]), 0, 1)

def attention(qkv) {
  q = heads(qkv[:, :D])
  k = heads(qkv[:, D:2 * D])
  v = heads(qkv[:, 2 * D:])
  scores = q @ transpose(k, 1, 2) / (D // H) ** 0.5
  p = softmax(where(iota(S)[None, :] <= iota(S)[:, None], scores, -inf))
  return reshape(transpose(p @ v, 0, 1), [S, D])
}

x = x + attention(layernorm(x, ln1_w, ln1_b) @ qkv_w + qkv_b) @ proj_w + proj_b
hidden = gelu_tanh(layernorm(x, ln2_w, ln2_b) @ up_w + up_b)
output y = x + hidden @ down_w + down_b
