# sizes: Q=1 S=300 H=2; Q=5 S=37 H=4 T=bf16; Q=9 S=9 H=1
dynamic dim Q = 3
dynamic dim S = 8
dim H = 2
type T = f32
input q: T[2, 4, Q, 8]
input k: T[2, H, S, 8]
input v: T[2, H, S, 12]
input length: i64[2] ~ uniform(1, S + 1)
output y = attention(q, k, v, causal=true, mask=iota(S) < length[:, None, None, None])
