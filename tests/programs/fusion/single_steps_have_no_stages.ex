# The last pass is long enough for stages, but its cuts leave no loop to hold them. Its rows also go
# in blocks, which must not take those stages for their own.
# sizes: LEFT=48; LEFT=50; LEFT=24
dim LEFT = 48
input x: f32[200, 128]
input a: f32[200, LEFT]
input b: f32[200, 128 - LEFT]
spread = sum(abs(x - mean(x, 1, true)), 1, true)
output y = u8(100 * tanh(sin(x / spread + concat([a, b], 1))) + 128)
