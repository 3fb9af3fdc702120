# A scan joins its producer, its consumer and the reductions on either side of it.
# kernels: 1
# traffic: 1.01
# sizes: R=37 N=100; R=3 N=1; R=70 N=5 T=bf16; R=2 N=9001 T=f16; R=5 N=333 T=f64
dim R = 65536
dim N = 256
type T = f32
input x: T[R, N]
total = cumsum(softmax(x))
output share = total / max(total, axis=-1, keepdims=true)
output highest = cummax(total * x)
