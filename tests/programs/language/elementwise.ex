# sizes: T=f32; T=f64; T=f16; T=bf16
type T = f32
input x: T[5, 37] ~ normal(0, 2)
input p: T[37] ~ uniform(0.1, 9)
output a, b, c, d, e, f = abs(x), sign(x), floor(x), ceil(x), round(x), trunc(x)
output g, h, i, j, k, l = sqrt(p), rsqrt(p), log(p), log2(p), log1p(p), reciprocal(p)
output m, n, o, q, r, s = exp(x), exp2(x), expm1(x), sin(x), cos(x), square(x)
output t, u, v, w = tanh(x), erf(x), p ** x, x % p
output y, z = isnan(log(x)), isinf(1 / floor(x))
