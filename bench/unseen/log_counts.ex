# Single-cell genomics: counts scaled to a common depth and logged, with each gene's mean.
input counts: i32[8000, 2000] ~ uniform(0, 20)
depth = sum(f32(counts), axis=1, keepdims=true)
output y = log(1 + f32(counts) * (10000 / depth))
output gene_mean = mean(y, axis=0)
