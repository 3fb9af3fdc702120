# given seed = 1099511627783
input row: f32[1, 250]
input x: f32[8, 250]
input seed: i64
output shared_mask = dropout(row, 0.5, seed) * x
dead = rand([4], seed)
output first = dropout(x, 0.5, seed)
output second = dropout(x, 0.5, seed)
output u = rand([3, 5], seed)
output whole = u * 2**24 == floor(u * 2**24)
