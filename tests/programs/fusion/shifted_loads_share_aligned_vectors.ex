# Each end of the tensor has a window whose other vector lies outside it.
input x: f32[6, 64]
input h: bf16[3, 4, 32]
input codes: u8[5, 96]

output blurred = sum(windows(pad(x, 2, 5), 8), -1)
output pooled = max(windows(windows(pad(pad(h, 1, 1, 1, -inf), 1, 1, 2, -inf), 3, 1, 2), 3, 2, 2), axis=[3, 4])
output edges = codes[:, 3:83] ^ codes[:, 14:94] ^ pad(codes, 1, 0)[:, :80]
