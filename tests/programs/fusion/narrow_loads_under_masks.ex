# Without an instruction for the mask, a whole vector is loaded unless it would leave the tensor.
# sizes: T=u8; T=bf16 W=5; T=f8e4m3 W=140
dim W = 43
type T = u8
input x: T[9, W, 3]
output mirrored = flip(x, 1)
output thinned = x[:, 1:, 2]
output shifted = f32(pad(flatten(x, 1)[:, :-3], 3, 0)) + f32(pad(flatten(x, 1)[:, 5:], 0, 5))
