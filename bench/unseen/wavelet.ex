# One level of the Haar transform of each image plane.
input x: f32[24, 3, 480, 480]
a = x[:, :, 0::2, 0::2]
b = x[:, :, 0::2, 1::2]
c = x[:, :, 1::2, 0::2]
d = x[:, :, 1::2, 1::2]
output bands = 0.5 * concat([a + b + c + d, a + b - c - d, a - b + c - d, a - b - c + d], 1)
