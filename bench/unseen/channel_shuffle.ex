# ShuffleNet: one branch is normalised, and the two are joined and interleaved.
input kept, branch: f32[128, 58, 28, 28]
input scale, shift: f32[58, 1, 1]
joined = concat([kept, relu(branch * scale + shift)], 1)
output y = reshape(permute(reshape(joined, [128, 2, 58, 28, 28]), [0, 2, 1, 3, 4]), [128, 116, 28, 28])
