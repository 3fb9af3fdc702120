# Super-resolution's score: the peak signal to noise ratio of the luma, inside a border.
input restored, original: u8[24, 512, 512, 3]
def luma(x) = 0.2568 * f32(x[:, 4:-4, 4:-4, 0]) + 0.5041 * f32(x[:, 4:-4, 4:-4, 1]) + 0.0979 * f32(x[:, 4:-4, 4:-4, 2])
error = luma(restored) - luma(original)
output decibels = 4.3429 * log(65025 / mean(error * error, axis=[1, 2]))
