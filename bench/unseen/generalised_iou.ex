# A detector's box loss, for matched pairs of centres and sizes.
input a, b: f32[3000000, 4] ~ uniform(0.1, 0.9)
a_low = a[:, :2] - 0.5 * a[:, 2:]
a_high = a[:, :2] + 0.5 * a[:, 2:]
b_low = b[:, :2] - 0.5 * b[:, 2:]
b_high = b[:, :2] + 0.5 * b[:, 2:]
overlap = maximum(minimum(a_high, b_high) - maximum(a_low, b_low), 0)
hull = maximum(a_high, b_high) - minimum(a_low, b_low)
shared = overlap[:, 0] * overlap[:, 1]
union = a[:, 2] * a[:, 3] + b[:, 2] * b[:, 3] - shared
enclosed = hull[:, 0] * hull[:, 1]
output loss = 1 - shared / union + (enclosed - union) / enclosed
