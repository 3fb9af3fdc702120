# A gated recurrent unit's gates, after its two products.
input a, b: f32[8192, 1200]
input h: f32[8192, 400]
reset = sigmoid(a[:, :400] + b[:, :400])
keep = sigmoid(a[:, 400:800] + b[:, 400:800])
output h_next = (1 - keep) * tanh(a[:, 800:] + reset * b[:, 800:]) + keep * h
