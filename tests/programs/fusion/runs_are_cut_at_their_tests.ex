# Tests that turn at the start of a vector, within one and in the ragged last, with strides of 1 and 2.
# sizes: W=28 T=bf16; W=17 T=f64; W=301
dim W = 40
type T = f32
input x: T[9000 // W, W]
def rolled(x, k) = concat([x[:, k:], x[:, :k]], -1)
output turned = rolled(x, 1) * rolled(x, -8) - rolled(x, -2)
output pooled = max(windows(pad(x, 1, 1, value=-inf), 3, step=2), axis=-1)
output banded = softmax(where((iota(W) >= 9) & (3 * iota(W) < 2 * W), x, -inf))

# A long chain goes in stages on each side of the cut.
input long: f32[5, 1500]
output chained = tanh(exp(sin(rolled(long, 611))))
