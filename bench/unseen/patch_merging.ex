# A hierarchical vision transformer joins each 2 by 2 patch, and norms the result.
input x: f32[48, 56, 56, 96]
input w, b: f32[384]
corners = [x[:, 0::2, 0::2], x[:, 1::2, 0::2], x[:, 0::2, 1::2], x[:, 1::2, 1::2]]
output y = layernorm(concat(corners, -1), w, b)
