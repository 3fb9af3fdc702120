# Label-smoothed cross entropy over 1,000 classes, with a penalty on the partition function.
input logits: f16[16384, 1000]
input label: i64[16384, 1] ~ uniform(0, 1000)
x = f32(logits)
partition = logsumexp(x, axis=-1, keepdims=true)
picked = take_along(x, label, -1)
spread = mean(x, axis=-1, keepdims=true)
output loss = mean(partition - 0.9 * picked - 0.1 * spread + 1e-4 * partition * partition)
