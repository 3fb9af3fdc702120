# A convolution's filters are standardised and scaled, and an average of them is kept.
input w, average: f32[2048, 512, 3, 3]
input gain: f32[2048, 1, 1, 1]
centred = w - mean(w, axis=[1, 2, 3], keepdims=true)
output y = gain * centred * rsqrt(var(w, axis=[1, 2, 3], keepdims=true) * 4608 + 1e-4)
output average_next = 0.999 * average + 0.001 * w
