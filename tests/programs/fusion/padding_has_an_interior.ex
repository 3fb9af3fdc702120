# Steps on both sides of each edge, at strides of 1 and 2, with a producer that the padding skips.
# kernels: 1
# traffic: 1.1
# sizes: C=3 H=9 W=300; C=2 H=5 W=131 T=bf16; C=2 H=4 W=517 T=f64; C=2 H=7 W=7
dim C = 512
dim H = 256
dim W = 256
type T = f32
input x: T[C, H, W] ~ uniform(1, 2)
y = pad(pad(log(x), 1, 1, axis=1, value=-1), 2, 1, axis=2, value=7)
output pooled = max(windows(windows(y, 3, axis=1, step=2), 3, axis=2, step=2), axis=[3, 4])
