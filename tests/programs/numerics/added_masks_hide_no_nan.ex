# An added mask does not hide what lies under it. The first row of `a` sees only its 0, and is
# spoiled by the masked NaNs. That of `b` gives all its weight to the masked 2e9s.
# given a = 0, 1, 2, nan
# want added = nan
# given b = 0, 1, 2e9, -1, 3, 0.5, 2
dim S = 160
input a, b: f32[S, S]
output added = softmax(a + where(iota(S) <= iota(S)[:, None], 0.0, -inf))
output scaled = softmax(b + (1 - tril(ones([S, S]))) * -1e9)
