# A CPU turns two or four elements to a lane. Odd sizes end in part of a lane, and of a vector.
# sizes: T=bf16 M=301 N=77; T=f16 M=64 N=136; T=i16 M=49 N=131; T=u8 M=301 N=77; T=bool M=70 N=99
type T = bf16
dim M = 301
dim N = 77
input x: T[2, M, N]
input bias: T[M]
output y = transpose(x) + bias
