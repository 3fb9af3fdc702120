# Operands that disagree on which axis is contiguous.
dim M = 4096
dim N = 6144
type T = f32

input a: T[M, N]
input b: T[N, M]

output y = tanh(a + transpose(b, 0, 1))
