# ResNet's stem after its convolution: scale, shift, ReLU and a 3 x 3 max pool of stride 2.
dim N = 32
dim C = 64
dim H = 112

input x: f32[N, C, H, H]
input scale, shift: f32[C, 1, 1]

y = pad(pad(relu(x * scale + shift), 1, 1, axis=2, value=-inf), 1, 1, axis=3, value=-inf)
output pooled = max(windows(windows(y, 3, axis=2, step=2), 3, axis=3, step=2), axis=[4, 5])
