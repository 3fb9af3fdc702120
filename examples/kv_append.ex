# Normalise one new key and append it to a cache, in place.
dim B = 32
dim S = 4096

input cache: bf16[B, 8, S, 128]
input key: bf16[B, 8, 1, 128]
input weight: bf16[128]
input position: i64[1] ~ uniform(0, S)

output cache = put(cache, position, rmsnorm(key, weight), axis=2)
