# A clipped policy objective with a divergence penalty, averaged over each answer's tokens.
input new, old, reference: f32[2048, 3000] ~ normal(-2, 0.3)
input advantage: f32[2048, 1]
input mask: bool[2048, 3000]
ratio = exp(new - old)
gain = minimum(ratio * advantage, clamp(ratio, 0.8, 1.2) * advantage)
divergence = exp(reference - new) - (reference - new) - 1
output loss = mean(sum((0.04 * divergence - gain) * f32(mask), axis=1) / sum(f32(mask), axis=1))
