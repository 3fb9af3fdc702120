# Medical segmentation: an instance norm of a volume, and a leaky ReLU.
input x: f16[2, 32, 40, 112, 96]
input w, b: f32[32, 1, 1, 1]
centred = f32(x) - mean(f32(x), axis=[2, 3, 4], keepdims=true)
normed = centred * rsqrt(mean(centred * centred, axis=[2, 3, 4], keepdims=true) + 1e-5) * w + b
output y = f16(where(normed > 0, normed, 0.01 * normed))
