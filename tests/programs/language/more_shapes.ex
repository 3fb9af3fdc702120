# sizes: S=2; S=6; S=130
dynamic dim S = 10
input x: bf16[3, S, 8]
input label: i32[S] ~ uniform(0, 8)
a, b = chunk(x, 2, axis=1)
c, d = split(x, [1, S - 1], axis=1)
output halves, parts = a * flip(b, 1), squeeze(c, 1) + amax(d, 1)
output rolled = roll(x, 3, axis=1) - tril(x) + triu(roll(x, -1, axis=-1), diagonal=1)
output grown = flatten(repeat_interleave(unsqueeze(x, 0), 3, axis=2), 1, 2)
output padded, cropped = pad(exp(x), 2, S, axis=1, value=-1), pad(x, -1, 2) + ones_like(x[..., :1])
output hot, picked, spread = one_hot(label, 8), x[..., label], std(f32(x), 1)
