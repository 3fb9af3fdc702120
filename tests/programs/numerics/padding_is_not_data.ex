# given x = 10, 11, 12, 13, 14
# want top = -10
input x: f32[5]
output spread = var(x)
output y = layernorm(x)
output top = max(-x)
output total = sum(exp(x - 14))
