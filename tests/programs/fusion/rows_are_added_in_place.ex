# Only the rows that are named move.
# traffic: 1.1
# sizes: N=1 V=9 D=20; N=200 V=300 D=20; N=300 V=400 D=1 T=bf16; N=90 V=100 D=3 T=i8; N=90 V=100 D=2 T=i64
dim N = 4096
dim V = 20000
dim D = 4096
type T = f32
input table: T[V, D]
input token: i32[N] ~ uniform(0, 3)
input step: T[N, D]
output table = put(table, token * (V // 3), step, add=true)
