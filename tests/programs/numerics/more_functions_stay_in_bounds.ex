# sizes: T=f32; T=bf16; T=f64
type T = f32
input x, y: T[300] ~ normal(0, 3)
input u: T[300] ~ uniform(-1, 1)
output a, b, c, d, e, f = tan(x), asin(u), acos(u), atan(x), sinh(x), cosh(x)
output g, h, i, j, k = asinh(x), acosh(1 + abs(x)), atanh(u), log10(abs(x)), erfc(x)
output l, m, n, o, p = atan2(x, y), hypot(x, y), fmod(exp(x), y), logaddexp(x, y), lerp(x, y, u)
output q, r, s, t = logsigmoid(x), hardsigmoid(x), relu6(x), selu(x)
