# A residual that is normed after its block, and a soft cap on the result.
input x, residual: bf16[8192, 2304]
input w: bf16[2304]
normed = f32(x) * rsqrt(mean(f32(x) * f32(x), axis=-1, keepdims=true) + 1e-6) * (1 + f32(w))
output y = tanh((residual + bf16(normed)) / 30) * 30
