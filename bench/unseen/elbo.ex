# A variational autoencoder's loss: a Bernoulli likelihood, and the divergence from a unit normal.
input logits: f32[16384, 784]
input pixels: f32[16384, 784] ~ uniform(0, 1)
input centre, log_variance: f32[16384, 20]
misfit = relu(logits) - logits * pixels + log(1 + exp(-abs(logits)))
divergence = -0.5 * sum(1 + log_variance - centre * centre - exp(log_variance), axis=-1)
output loss = mean(sum(misfit, axis=-1) + divergence)
