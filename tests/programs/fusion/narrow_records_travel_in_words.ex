# Two or four members share each word that is transposed, whether the records adjoin or are gathered.
# sizes: N=4; N=7 T=i8; N=12 T=bool; N=6 T=i16; N=8 T=f8e4m3; N=5 T=f8e5m2; N=3 T=i64
dim R = 4111
dim N = 4
type T = u8
input planes: T[N, R]
input pixels: T[R, N]
input index: i32[R] ~ uniform(0, R)
output interleaved = transpose(planes)
output picked = transpose(pixels[index])
