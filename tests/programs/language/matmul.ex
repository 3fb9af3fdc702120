# sizes: M=1 K=64 N=48; M=33 K=17 N=5; M=64 K=96 N=32 T=bf16
dim M = 4
dim K = 8
dim N = 6
type T = f32
input a: T[M, K]
input b: T[K, N]
input bt: T[N, K]
input batch: T[3, M, K]
input v: T[K]
output p, q, r, s = a @ b, relu(a @ transpose(bt)), batch @ b, a @ v
output t = matmul(batch, transpose(batch))
