# A CPU packs four vectors of bytes into one store, and moves the 16-bit end of a row in pairs.
# sizes: R=9 N=1024; R=40 N=135 T=f32; R=33 N=189
dim R = 1024
dim N = 1024
type T = bf16
input a, b, c, d, e: T[R, N] ~ normal(0, 100)
output small = f8e4m3(maximum(a, b))
output tiny = f8e5m2(minimum(b, c))
output signed = i8(maximum(c, d))
output unsigned = u8(minimum(d, e))
output greater = e > a
output joined = concat([a[:, 1:4], b[:, 3:]], axis=-1)
