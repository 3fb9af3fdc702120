# Attention in a 14 by 14 window, with one relative position term for rows and one for columns.
input scores: f32[300, 196, 14, 14]
input by_row, by_column: f32[300, 196, 14]
biased = scores + by_row[:, :, :, None] + by_column[:, :, None, :]
output p = softmax(reshape(biased, [300, 196, 196]))
