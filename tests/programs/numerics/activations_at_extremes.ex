# given x = -1e+30, -150, -40, -1e-06, 0, 1e-06, 60, 150, 1e+30, nan
input x: f32[10]
output a = softplus(x)
output b = tanh(x)
output c = sigmoid(x)
output d = silu(x)
output e = mish(x)
output f = expm1(x)
output g = erf(x)
output h = elu(x)
output i = gelu(x) + abs(x)
output j = gelu_tanh(x) + abs(x)
