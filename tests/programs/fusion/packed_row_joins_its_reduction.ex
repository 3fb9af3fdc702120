# sizes: R=64 C=512 K=4; R=3 C=6 K=3; R=2 C=70000 K=2; R=5 C=48 K=16; R=7 C=2 K=2
# kernels: 1
dynamic dim R = 64
dim C = 512
dim K = 4
input x: f32[R, C]
y = softmax(x)
output peak = max(x, axis=-1)
output folded = y[:, 0::K] - y[:, K - 1::K]
