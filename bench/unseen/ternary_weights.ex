# BitNet: weights become -1, 0 or 1, on the scale of their mean magnitude.
input w: bf16[6912, 2560]
output scale = mean(abs(f32(w)))
output code = i8(clamp(round(f32(w) / (scale + 1e-5)), -1, 1))
