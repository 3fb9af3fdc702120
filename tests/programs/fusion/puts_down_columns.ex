# sizes: N=300 V=20 D=150; N=9 V=4000 D=3
dim N = 300
dim V = 20
dim D = 150
input x: f32[V, D]
input at: i64[N, D] ~ uniform(0, V)
input v: f32[N, D]
output replaced = put_along(x, at, v, axis=0)
output added = put_along(x, at, v, axis=0, add=true)
