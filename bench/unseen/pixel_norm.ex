# A generator's leaky ReLU with noise, normalised across its channels.
input x: f32[8, 64, 192, 192]
input noise: f32[8, 1, 192, 192]
input strength: f32[64, 1, 1]
z = x + strength * noise
active = maximum(z, 0.2 * z)
output y = active * rsqrt(mean(active * active, axis=1, keepdims=true) + 1e-8)
