# Text retrieval: BM25 weights of a dense block of term counts.
input counts: i32[6000, 3000] ~ uniform(0, 4)
frequency = f32(counts)
length = sum(frequency, axis=1, keepdims=true)
documents = sum(f32(counts > 0), axis=0)
rarity = log(1 + (6000.5 - documents) / (documents + 0.5))
output weight = rarity * frequency * 2.2 / (frequency + 0.3 + 0.9 * length / mean(length))
