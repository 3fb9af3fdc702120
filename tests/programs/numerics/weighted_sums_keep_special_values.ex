# A query that sees no key gets NaN, and so does one that gives an infinity a weight of 0.
# given q = 0
# given v = 2, 4, 6, 8, 4, 8, 12, 16, 3, 6, 9, inf
# want y = nan, nan, nan, nan, 2, 4, 6, nan, 3, 6, 9, nan, 3, 6, 9, inf
# want totals = nan, nan, nan, nan, 2, 4, 6, nan, 6, 12, 18, nan, 9, 18, 27, inf
input q: f32[4, 8]
input k: f32[3, 8]
input v: f32[3, 4]
scores = where(iota(4)[:, None] > iota(3), q @ transpose(k), -inf)
output y = softmax(scores) @ v
output totals = exp(scores - max(scores, axis=-1, keepdims=true)) @ v
