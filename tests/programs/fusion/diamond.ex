# kernels: 1
# traffic: 1.001
# sizes: N=1001
dim N = 16777216
input x: f32[N]
e = exp(x)
output y = (e - 1) / (e + 1) + tanh(e)
