# Lanes or threads lie across rows that are shorter than a vector or two, and the last tile is ragged.
# sizes: R=301 N=10; R=333 N=7 T=bf16; R=130 N=5 T=f64
# kernels: 1
# traffic: 1.01
dim R = 2000000
dim N = 10
type T = f32
input x: T[R, N]
output x = log_softmax(x)
output best = argmax(x, axis=-1)
