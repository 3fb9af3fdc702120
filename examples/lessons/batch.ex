# One layer of a language model, applied to B tokens at once.
dim B = 1

input x: f16[B, 4096]
input w: f16[4096, 4096]

output y = x @ w
