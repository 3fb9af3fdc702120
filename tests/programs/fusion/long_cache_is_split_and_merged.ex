# kernels: 2
# traffic: 1.02
# sizes: B=1 H=1 S=2111 D=16 T=bf16; B=2 H=2 S=37 D=24; B=1 H=1 S=0 D=8
dim B = 4
dim H = 8
dynamic dim S = 4096
dim D = 128
type T = f32
input q: T[B, 4 * H, 1, D] ~ normal(0, 4)
input k, v: T[B, H, S, D]
output y = attention(q, k, v)
