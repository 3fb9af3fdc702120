# sizes: T=f32; T=f64; T=f16
# given a = 7, -7, 7, -7, -6, 5, 5
# given b = 3, 3, -3, -3, 3, -0.0, inf
# want rest = 1, -1, 1, -1, -0.0, nan, 5
# want whole = 1, -1, 1, -1, 0, 0, 5
# want signed = 7, 7, -7, -7, 6, -5, 5
type T = f32
input a, b: T[7]
output rest, whole, signed = fmod(a, b), fmod(i16(a), i16(b)), copysign(a, b)
