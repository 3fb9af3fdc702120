# Adagrad with one accumulator for each row of an embedding table.
input weight, gradient: f32[150000, 72]
input moment: f32[150000, 1] ~ uniform(0, 1)
decayed = gradient + 0.001 * weight
output moment_next = moment + mean(decayed * decayed, axis=-1, keepdims=true)
output weight_next = weight - 0.05 * decayed / (sqrt(moment_next) + 1e-8)
