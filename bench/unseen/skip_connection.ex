# A U-Net's way up, channels last: a map is doubled in size, joined with its skip, and normed.
input low: f32[8, 64, 64, 64]
input skip: f32[8, 128, 128, 32]
input scale, shift: f32[96]
wide = reshape(stack([low, low], 3), [8, 64, 128, 64])
doubled = reshape(stack([wide, wide], 2), [8, 128, 128, 64])
output y = relu(concat([doubled, skip], -1) * scale + shift)
