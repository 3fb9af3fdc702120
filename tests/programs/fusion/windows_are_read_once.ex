# kernels: 1
# traffic: 1.02
# sizes: C=5 L=37; C=3 L=4; C=2 L=1000
dim C = 8192
dim L = 2048
input x: f32[C, L]
input weight: f32[C, 1, 4]
output y = silu(sum(windows(pad(x, 3, 0), 4) * weight, -1))
