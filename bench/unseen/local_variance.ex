# The contrast term of structural similarity, over windows of 7 by 7.
input a, b: f32[12, 720, 1280] ~ uniform(0, 1)
def blur(x) = mean(windows(mean(windows(x, 7, 2), axis=-1), 7, 1), axis=-1)
mean_a = blur(a)
mean_b = blur(b)
spread = blur(a * a) - mean_a * mean_a + blur(b * b) - mean_b * mean_b
output contrast = (2 * (blur(a * b) - mean_a * mean_b) + 0.0009) / (spread + 0.0009)
