# A diffusion transformer's gated residual, and the modulated norm that follows it.
input x, attended: bf16[16, 1024, 1152]
input gate, scale, shift: bf16[16, 1, 1152]
output h = x + gate * attended
centred = f32(h) - mean(f32(h), axis=-1, keepdims=true)
normed = bf16(centred * rsqrt(mean(centred * centred, axis=-1, keepdims=true) + 1e-6))
output y = normed * (1 + scale) + shift
