# kernels: 1
# traffic: 1.001
# sizes: N=40
dim N = 2048
input x: f32[N, N]
dead = sum(x @ x, axis=0)
output y = softmax(x) + softmax(x)
