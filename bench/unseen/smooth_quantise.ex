# Activations are smoothed by channel, and quantised to bytes with a zero point for each token.
input x: f16[4096, 3584]
input smoothing: f32[3584] ~ uniform(0.5, 2)
smooth = f32(x) / smoothing
low = -max(-smooth, axis=-1, keepdims=true)
output scale = (max(smooth, axis=-1, keepdims=true) - low) / 255
output q = u8(clamp(round((smooth - low) / scale), 0, 255))
