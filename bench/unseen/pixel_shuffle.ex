# Super-resolution: channels become a grid twice as fine, then a PReLU.
input x: f32[4, 256, 120, 120]
input slope: f32[64, 1, 1]
fine = reshape(permute(reshape(x, [4, 64, 2, 2, 120, 120]), [0, 1, 4, 2, 5, 3]), [4, 64, 240, 240])
output y = where(fine > 0, fine, slope * fine)
