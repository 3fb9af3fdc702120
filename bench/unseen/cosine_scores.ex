# Retrieval: each query's cosine with its own 24 candidates, as probabilities.
input query: f32[4096, 1, 192]
input candidates: f32[4096, 24, 192]
lengths = sum(query * query, axis=-1) * sum(candidates * candidates, axis=-1)
output p = softmax(20 * sum(query * candidates, axis=-1) * rsqrt(lengths))
