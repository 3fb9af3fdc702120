# A mixture of experts gathers each token's two results, and adds them to the residual.
input results: bf16[16384, 1024]
input place: i64[8192, 2] ~ uniform(0, 16384)
input weight: f32[8192, 2, 1] ~ uniform(0, 1)
input x: bf16[8192, 1024]
output y = x + bf16(sum(f32(take(results, place)) * weight, axis=1))
