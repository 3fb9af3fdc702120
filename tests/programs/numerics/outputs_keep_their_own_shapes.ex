input b: f32[2, 1]
input a: f32[2, 3]
output u = b + 1
output v = a * u
output s = sum(u)
