# A chain of elementwise operators, two for each step.
dim STEPS = 4
dim N = 16000000

input x: f32[N]

y = x
for i in range(STEPS) {
  y = y * 0.5 + x
}
output y
