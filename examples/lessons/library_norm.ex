# The program of add_rmsnorm.ex, with the library's norm, which is one operator.
dim B = 8192
dim D = 4096
type T = bf16

input x, residual: T[B, D]
input weight: T[D]

output h = x + residual
output y = rmsnorm(h, weight, eps=1e-6)
