# Quotients that change within a few of the vectors, under a dynamic batch and in reverse.
# sizes: B=2 T=f32; B=3 T=i16; B=1 T=u8
dynamic dim B = 2
type T = f32
input x: T[B, 6, 101]
rewrapped = reshape(x[:, :, :99], [B, 3, 198])
output forward = rewrapped + reshape(x, [B, 3, 202])[:, :, 4:]
output backward = flip(rewrapped, -1)
output largest = amax(reshape(flip(x[:, :, 1:], 1), [B, 4, 150]), -1)
