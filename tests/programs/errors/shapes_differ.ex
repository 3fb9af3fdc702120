input a: f32[4, 8]
input b: f32[5]
output y = a + b  # error: [4, 8]
