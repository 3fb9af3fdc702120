# Quantisation-aware training: weights rounded to 4 bits in groups of 32, and scaled back.
input w: bf16[4096, 4096]
groups = reshape(f32(w), [4096, 128, 32])
scale = maximum(max(abs(groups), axis=-1, keepdims=true), 1e-5) / 7
levels = f32(i32(groups / scale + 8.5) - 8)
output y = bf16(reshape(clamp(levels, -8, 7) * scale, [4096, 4096]))
