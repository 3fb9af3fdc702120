# Where a mask of positions picks a constant, a CPU takes a shorter loop. It may do so at either end
# of the row, and on either side of the test.
# sizes: R=170 S=160; R=37 S=203 T=bf16
dim R = 1024
dim S = 1024
type T = f32
input x: T[R, S]
row = iota(R)[:, None]
column = iota(S)[None, :]
output causal = softmax(where(column <= row, x, -inf))
output filled = sum(where(column > row + 40, 1, x * x), axis=-1)
output upper = where(column >= row, exp(x), 0.5)
output window = max(where(~(column < row + 9) | (column + 70 < row), -inf, x), axis=-1)
output late = argmax(where(column < 131, 0, x), axis=-1)
