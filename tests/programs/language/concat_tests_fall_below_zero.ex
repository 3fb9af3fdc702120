# The test that picks a concat's piece is negative for the other piece, even when a vector spans
# two rows of the result.
input x: bf16[5, 16]
output y = transpose(concat([-x[:, 4:], x[:, :4]], axis=1)[3:], 0, 1)
