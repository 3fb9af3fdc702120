# sizes: T=f32; T=f64
# given x = 0, -0.0
# want signs = 1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1
# want ones = 1, 1, 1, 1
type T = f32
input x: T[2]
output signs = copysign(1, concat([tan(x), asin(x), atan(x), sinh(x), asinh(x), atanh(x)]))
output ones = concat([cosh(x), erfc(x)])
