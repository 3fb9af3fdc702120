# A bias, a scale for each row and rows with gaps between them all join one long run.
# sizes: R=1003 N=5; R=700 N=11 T=bf16
dim R = 1000000
dim N = 5
type T = f32
input x: T[R, N + 2]
input bias: T[N]
input scale: T[R, 1]
output y = gelu(x[:, 1:-1] + bias) * scale
