# sizes: T=f64 A=5 C=7; T=u8 A=300 C=33; T=i64 A=3 C=1100
type T = f32
dim A = 5
dim C = 7
input x: T[A, 4, C]
output first, first_index = topk(x, 3, axis=0)
output middle, middle_index = x.topk(4, dim=1, sorted=False)
output joined, joined_index = topk(concat([x, x], axis=-1), 5)
output merged = topk(reshape(transpose(x, 0, 2), [C, 4 * A]), 9).indices
output again = topk(topk(x, 4).values, 1, axis=0).values
