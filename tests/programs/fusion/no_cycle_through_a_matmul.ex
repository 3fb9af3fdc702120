# kernels: 3
# sizes: N=24
dim N = 1024
input x, w: f32[N, N]
h = tanh(x)
output y = h + relu(h @ w)
