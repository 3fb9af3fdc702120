# sizes: T=f32; T=f64; T=f16; T=bf16
type T = f32
input x: T[1003] ~ normal(0, 3)
# Far below 0, a gelu may be off by 4 ulp of x, which dwarfs its value.
near = maximum(x, -3.5)
output a, b, c, d, e = relu(x), leaky_relu(x, 0.2), elu(x), gelu(near), gelu_tanh(near)
output f, g, h, i, j = silu(x), sigmoid(x), softplus(x), mish(x), hardswish(x)
