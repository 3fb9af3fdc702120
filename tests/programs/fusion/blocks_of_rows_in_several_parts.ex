# The parts share a launch, so a thread may have no rows of one of them.
input x: f32[130, 100]
input z: f32[50, 300]
output a = rmsnorm(x)
output b = layernorm(z)
