# Speech enhancement: a complex mask on a spectrogram, and the compressed magnitude.
input spectrum, mask: f32[32, 257, 800, 2]
real = spectrum[:, :, :, 0] * mask[:, :, :, 0] - spectrum[:, :, :, 1] * mask[:, :, :, 1]
imaginary = spectrum[:, :, :, 0] * mask[:, :, :, 1] + spectrum[:, :, :, 1] * mask[:, :, :, 0]
output masked = stack([real, imaginary], axis=-1)
output magnitude = (real * real + imaginary * imaginary + 1e-8) ** 0.15
