# An augmentation: saturation and contrast, each blended with the grey image.
input image: f32[64, 3, 320, 320] ~ uniform(0, 1)
input saturation, contrast: f32[64, 1, 1, 1] ~ uniform(0.6, 1.4)
def grey(x) = 0.2989 * x[:, 0:1] + 0.587 * x[:, 1:2] + 0.114 * x[:, 2:3]
vivid = clamp(saturation * image + (1 - saturation) * grey(image), 0, 1)
level = mean(grey(vivid), axis=[1, 2, 3], keepdims=true)
output y = clamp(contrast * vivid + (1 - contrast) * level, 0, 1)
