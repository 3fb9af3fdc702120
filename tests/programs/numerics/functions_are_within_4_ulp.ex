input power: f32[490] ~ uniform(-100, 6.3)
input side: bool[2, 490]
size = f32(exp2(f64(power)))
x = where(side, size, -size)
output a, b, c, d, e = exp(x), exp2(x), expm1(x), tanh(x), erf(x)
output f, g, h, i = log(size), log2(size), log1p(size), rsqrt(size)
