# A molecular network's edge features: Gaussians of each distance, under a cosine cutoff.
input offset: f32[400000, 3] ~ uniform(-3, 3)
input centres: f32[50] ~ uniform(0, 5)
r = sqrt(sum(offset * offset, axis=-1, keepdims=true))
cutoff = 0.5 * (cos(r * 0.6283185307) + 1) * f32(r < 5)
output features = exp(-10 * square(r - centres)) * cutoff
