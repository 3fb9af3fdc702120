input x: f32[2, 3]
input unused: f32[4]
output x
output again = x
output filled = broadcast(1.5, [2, 2])
output ramp = iota(5)
