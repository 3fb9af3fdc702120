# Volumetric segmentation: the soft Dice score of each of four classes.
input logits: f32[2, 4, 128, 128, 128]
input truth: u8[2, 4, 128, 128, 128] ~ uniform(0, 2)
p = softmax(logits, axis=1)
t = f32(truth)
output dice = (2 * sum(p * t, axis=[2, 3, 4]) + 1e-5) / (sum(p + t, axis=[2, 3, 4]) + 1e-5)
