# given x = 300, -400
input x: f16[64]
output y = rmsnorm(x)
