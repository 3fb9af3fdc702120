# sizes: N=70 V=9; N=0 V=5; N=1 V=0; N=3000 V=40
dynamic dim N = 70
dynamic dim V = 9
input table: f32[V + 1, 20]
input at: i32[N] ~ uniform(0, V + 1)
input v: f32[N, 20]
output replaced = put(table, at, v)
output added = put(table, at, v, add=true)
output weights = put(table[:, 0], at, v[:, 0], add=true)
