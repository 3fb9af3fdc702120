# A norm and a softmax, spelled out, so that each reduction is an operator of its own.
dim B = 8192
dim D = 4096

input x: f32[B, D]

scale = rsqrt(mean(x * x, axis=-1, keepdims=true) + 1e-6)
normed = x * scale
e = exp(normed - max(normed, axis=-1, keepdims=true))
output p = e / sum(e, axis=-1, keepdims=true)
