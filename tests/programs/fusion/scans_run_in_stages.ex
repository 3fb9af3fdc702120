# A CPU cuts this chain into stages, and each carry must advance once, in its own.
# kernels: 1
# sizes: R=9 S=1100; R=40 S=192
dim R = 4096
dim S = 1100
input density, colour: f32[R, S]

a = softplus(density) * 0.01
weight = (1 - exp(-a)) * exp(a - cumsum(a))
output glow = tanh(linear_scan(sigmoid(colour), log1p(weight)))
output pixel = sum(weight * colour, axis=-1)
