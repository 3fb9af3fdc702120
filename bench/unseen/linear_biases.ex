# ALiBi: attention scores lose a slope for each step back, and padding is hidden.
input scores: f16[4, 16, 600, 600]
input slope: f32[16, 1, 1] ~ uniform(0, 0.5)
input length: i32[4, 1, 1, 1] ~ uniform(300, 600)
biased = f32(scores) * 0.125 - slope * f32(abs(iota(600)[:, None] - iota(600)))
output p = f16(softmax(where(iota(600) < length, biased, -inf)))
