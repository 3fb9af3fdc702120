# kernels: 3
# traffic: 1.05
# sizes: R=2 N=40001 V=11; R=70 N=300 V=300; R=1 N=20000 V=1 T=i64; R=3 N=17000 V=7 T=bool
dim R = 2
dim N = 10000000
dim V = 256
type T = i32
input x: f32[R, N] ~ uniform(0, 1)
output counts = put_along(T(zeros([R, V])), minimum(i32(x * V), V - 1), 1, add=true)
