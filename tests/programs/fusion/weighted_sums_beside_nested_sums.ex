# The lanes that lie along a short weighted axis also share out the values' own norms, and the
# result's softmax needs a loop within a loop.
# sizes: Q=2 S=21; Q=64 S=9 T=f64
dim Q = 2
dim S = 21
type T = f32
input q: T[2, Q, 8]
input k: T[2, S, 8]
input v: T[2, S, 12]
output y = attention(q, k, rmsnorm(v))
weights = softmax(q @ transpose(k))
output scaled = (weights @ v) / sum(abs(k[..., 0]), -1)[:, None, None]
output z = softmax(attention(q, k, v))
