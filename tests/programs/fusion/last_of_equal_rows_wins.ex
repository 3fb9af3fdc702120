# kernels: 4
# traffic: 1.15
# sizes: N=7 V=5; N=600 V=40; N=700 V=9000 D=16; N=900 V=30 D=3; N=40 V=30 T=f8e5m2
dim N = 4096
dim V = 100000
dim D = 32
type T = f16
input table: T[V, D]
input at: i64[N] ~ uniform(0, V)
input v: f32[N, D]
output fresh = put(table, at, v)
