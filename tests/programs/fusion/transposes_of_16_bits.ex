# A CPU turns two elements to a lane. Odd sizes end in half a pair, and in part of a vector.
# sizes: T=bf16 M=301 N=77; T=f16 M=64 N=136; T=i16 M=49 N=131
type T = bf16
dim M = 301
dim N = 77
input x: T[2, M, N]
input bias: T[M]
output y = transpose(x) + bias
