# A diffusion transformer's last step: tokens of 2 x 2 patches become an image, less the variances.
input tokens: f32[256, 1024, 32]
input bias: f32[32]
patches = reshape(tokens + bias, [256, 32, 32, 2, 2, 8])
output noise = reshape(permute(patches, [0, 5, 1, 3, 2, 4]), [256, 8, 64, 64])[:, :4]
