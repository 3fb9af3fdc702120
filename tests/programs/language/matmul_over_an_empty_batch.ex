# One matrix serves the whole batch, even a batch that has none to take it from.
# sizes: B=0; B=3
dynamic dim B = 0
input x: f32[2, B, 5, 4]
input w: f32[4, 3]
output y = x @ w
