# Rows that start anywhere in a cache line, written in any pass, along rows and down columns.
# sizes: T=f32; T=bf16; T=f64 N=67; T=f16 N=35 M=300; N=1029 M=9; T=bf16 N=2051 M=5; N=1301 M=7
dynamic dim M = 130
dim N = 197
type T = f32
input x, residual: T[M, N]
input weight: T[N]
h = x + residual
output h
output normalised = rmsnorm(h, weight)
output bytes = f8e4m3(softmax(h) * 100)
output is_high = h > mean(h, -1, true)
output weight_gradient = sum(f32(h) * f32(x), 0)
output centred = residual - mean(residual, 0)
