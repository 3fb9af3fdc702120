# sizes: T=f32; T=bf16; T=f64
# given x = 0, 0.25, 0.26, 0.75, 1.25, 1.75, 2.5, 2.52, 3.5, 5, 5.1, inf, -0.0, -0.1, -3, -1e9, nan
# want code = 0, 0, 1, 2, 2, 4, 4, 5, 6, 6, 7, 7, 8, 8, 13, 15, 7
# want past_a_tie = 5
# want values = 0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6, 0, 0.5
type T = f32
input x: T[17]
output code, past_a_tie = to_fp4(x), to_fp4(2.5000000001)
output values = from_fp4(u8(iota(18) + 160))
