# Neither the mask, the activation nor the normalised row is stored.
# kernels: 2
# traffic: 1.06
# sizes: B=67 D=200
dim B = 32768
dim D = 1024
input x, dy: f32[B, D]
input w, b: f32[D]
output dx, dw, db = grad(layernorm(dropout(silu(x), 0.1, 7), w, b), [x, w, b], dy)
