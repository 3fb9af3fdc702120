# Swin: a norm, a cyclic shift, and a partition into 7 by 7 windows.
input x: f32[40, 56, 56, 96]
input gamma, beta: f32[96]
shifted = roll(layernorm(x, gamma, beta), [-3, -3], [1, 2])
output y = reshape(permute(reshape(shifted, [40, 8, 7, 8, 7, 96]), [0, 1, 3, 2, 4, 5]), [-1, 49, 96])
