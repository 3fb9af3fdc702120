# Reshapes whose rows start at other places than the loops' do. The first skew is a plain stride, and
# in the others a quotient changes within a few of the vectors.
# sizes: T=f32; T=bf16; T=f64
type T = f32
input wide: T[2, 53, 105]
input square: T[2, 53, 53]
input x: T[6, 101]
input table: f32[9]
input slots: i32[5, 61] ~ uniform(0, 9)
output strided = reshape(reshape(pad(wide, 1, 0), [2, 106, 53])[:, 1:], [2, 53, 105])[:, :, :53]
output skewed = softmax(reshape(reshape(pad(square, 1, 0), [2, 54, 53])[:, 1:], [2, 53, 53]))
output rewrapped = reshape(x[:, :99], [3, 198]) + reshape(x, [3, 202])[:, 4:]
output alternate = reshape(x[:, :100], [600])[1::2]
output gathered = table[reshape(slots[:, 1:], [4, 75])[:, 2:]]
