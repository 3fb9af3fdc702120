# A diffusion sampler's step, with guidance, a clipped estimate and fresh noise.
input x, noise: f32[16, 3, 512, 512]
input predicted: f16[32, 3, 512, 512]
guided = f32(predicted[:16]) + 5 * (f32(predicted[16:]) - f32(predicted[:16]))
clean = clamp((x - 0.8 * guided) / 0.6, -1, 1)
output x_next = 0.15 * clean + 0.83 * x + 0.2 * noise
