# Each lane has a small matrix and a vector of its own. Their lengths end in a piece that overlaps
# the last, or in a narrower one, and the last vector of lanes is ragged.
# sizes: R=2053; R=2051 T=f64; R=1101 K=5 T=bf16; R=1031 M=4 K=4 T=f16
# kernels: 2
dim R = 1000000
dim M = 3
dim K = 3
type T = f32
input matrix: T[R, M, K]
input scale: T[R, K]
scaled = matrix * scale[:, None]
output covariance = scaled @ transpose(scaled)
output totals = cumsum(scale, reverse=true)
