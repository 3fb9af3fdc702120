# A short row is written out and compared in a tree, where ties and NaNs must still go to the first.
# given x = 1, 3, 3, 0, 3, 0, 2,  0, 5, nan, 9, nan, -9, nan,  -inf, -inf, -inf, -inf, -inf, -inf, -inf,  inf, 0, -0.0, 1, 1, inf, nan
# want wrong = 0
input x: f32[250, 4, 7]
largest = argmax(x, -1) != stack([1, 2, 0, 6])
least = argmin(x, -1) != stack([3, 2, 0, 6])
backwards = argmax(flip(x, -1), -1) != stack([2, 0, 0, 0])
output wrong = sum(largest | least | backwards)
