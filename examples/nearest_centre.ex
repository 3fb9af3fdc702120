# The assignment step of k-means. The table of distances never reaches memory.
dim N = 500000
dim K = 256

input x: f32[N, 16]
input centre: f32[K, 16]

distance = sum(centre * centre, axis=-1) - 2 * (x @ transpose(centre))
output nearest = argmin(distance, axis=-1)
output cost = min(distance, axis=-1)
