# RMSNorm, then per-token FP8 quantisation: two dependent reductions of one row.
dim B = 8192
dim D = 4096

input x: bf16[B, D]
input weight: bf16[D]

y = rmsnorm(f32(x), f32(weight))
scale = maximum(max(abs(y), axis=-1, keepdims=true), 1e-12) / 448
output q = f8e4m3(y / scale)
output scale
