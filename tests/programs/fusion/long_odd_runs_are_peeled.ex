# A pass that keeps no state for each column may shift its vectors to the start of a line.
# sizes: T=f32; T=bf16 N=4099; T=f64 N=1031 M=9
dim M = 5
dim N = 2051
type T = f32
input x, dy: T[M, N]
input z: T[M, 3 * N]
output dx = dy - x * mean(dy * x, -1, true)
output dweight = sum(dy * x, 0)
output down = softmax(z, 0)
