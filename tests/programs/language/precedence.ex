input x: f32[9] ~ uniform(0.5, 2)
output a = -x ** 2 + 2 ** -x - x / 2 / 4 + 2 ** 3 ** 0.5
output b = (x > 1) & ~(x >= 1.5) | (x == 0.5) ^ (x != x)
