# Reads one element in every STRIDE, and as many elements whatever the stride.
dim STRIDE = 1

input x: f32[65536 * STRIDE]

output y = x[::STRIDE] * 2
