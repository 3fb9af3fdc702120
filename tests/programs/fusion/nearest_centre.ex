# A reduction inside another, along an axis of its own, is an inner loop.
# kernels: 1
# traffic: 1.01
# sizes: N=70 K=37; N=33 K=5 D=12 T=bf16; N=9 K=300 D=33; N=40 K=9 D=300 T=f16; N=3 K=20 D=18 T=f64
dim N = 500000
dim K = 256
dim D = 16
type T = f32
input x: T[N, 1, D]
input c: T[K, D]
output nearest = argmin(sum((x - c) * (x - c), -1), -1)
