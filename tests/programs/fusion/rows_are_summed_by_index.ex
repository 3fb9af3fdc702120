# The rows' producer and the sums' consumer both join the kernel that sums. K indices are in use.
# kernels: 7
# traffic: 1.1
# sizes: N=300 V=50 D=33 K=50; N=5000 V=2000 D=16 K=3; N=1100 V=20000 D=16 K=20000; N=60 V=200 D=40 K=1 T=bf16
dim N = 32768
dim V = 8192
dim D = 768
dim K = 8192
type T = f32
input token: i64[N] ~ uniform(0, K)
input dy: T[N, D]
input table: T[V, D]
output table = table - 0.125 * put(zeros_like(table), token, dy * 2, add=true)
