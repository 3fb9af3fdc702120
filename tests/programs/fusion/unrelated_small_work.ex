# kernels: 1
input a: f32[1000]
input b: f32[30, 7]
input c: f16[64]
output x, y, z = a * 2, relu(b), exp(c)
