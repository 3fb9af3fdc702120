# An added mask does not hide what lies under it: NaN spoils the row, and a large score shows.
dim S = 160
input scores: f32[2, S, S]
input peak: f32[2, 1, 1] ~ uniform(2e9, 3e9)
visible = iota(S) <= iota(S)[:, None]
row = iota(S)[:, None]
hidden = where(row == 3, nan, where(row == 5, peak, 0.0))
x = scores + hidden * f32(iota(S) == S - 2)
output added = softmax(x + where(visible, 0.0, -inf))
output scaled = softmax(x + (1 - tril(ones([S, S]))) * -1e9)
output filled = softmax(x.masked_fill(tril(ones([S, S])) == 0, -inf))
