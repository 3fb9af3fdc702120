# A short axis moves in, or out, for elements of each size.
# sizes: R=301 N=7; R=200 N=19 T=u8; R=515 N=3 T=i64
dim R = 1000000
dim N = 7
type T = i16
input x: T[R, N]
input planes: T[N, R]
output y = flip(x, 0) - transpose(planes)
output z = transpose(x) + planes
