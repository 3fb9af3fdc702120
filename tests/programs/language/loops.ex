# sizes: STEPS=0; STEPS=3
dim STEPS = 3
input x: f32[4, 9]
for i in range(STEPS) {
  for j in range(2) {
    x = tanh(x) + x[i] * j
  }
}
output x
