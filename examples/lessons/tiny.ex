# A million additions, shared between OPS operators.
dim OPS = 1000

input x, step: f32[1000000 // OPS]

for i in range(OPS) {
  x = x + step
}
output x
