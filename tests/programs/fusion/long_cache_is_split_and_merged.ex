# kernels: 2
# traffic: 1.04
# sizes: B=1 H=1 G=2 S=2111 D=16; B=2 H=2 G=3 S=37 D=24 T=f32; B=1 H=1 G=2 S=0 D=8
dim B = 4
dim H = 8
dynamic dim S = 4096
dim D = 96
dim G = 8
type T = f16
input q: T[B, G * H, 1, D] ~ normal(0, 4)
input k, v: T[B, H, S, D]
output y = attention(q, k, v)
