# Each sweep takes several rows before the next begins, and the last block is not full.
# sizes: D=100 T=f32; D=128 T=bf16; D=333 T=f64
dim D = 100
type T = f32
input x: T[203, D]
input table: T[50, D]
input slot: i32[203] ~ uniform(0, 50)
output level = mean(table[slot] + x, -1, true)
output normed = layernorm(table[slot] + x)
output x = softmax(rmsnorm(x)) * T(argmax(x, -1, true))
