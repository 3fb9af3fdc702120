# The check of each index runs in the inner loop, but the outer sums take each of their terms once.
# sizes: N=9 W=256 D=16; N=9 W=250 D=16; N=40 W=37 D=10
dim N = 9
dim W = 256
dim D = 16
input x: f32[N, W]
input c: f32[D, W]
input table: f32[D]
input ids: i32[N, D] ~ uniform(0, D)
h = x * sum(take(table, ids)[:, None, :] * transpose(c), axis=2)
output columns = sum(h, axis=0)
output rows = layernorm(h)
