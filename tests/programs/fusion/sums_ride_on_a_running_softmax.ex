# kernels: 1
# traffic: 2.01
# sizes: H=1 S=37 D=8; H=2 S=70 D=12; H=1 S=1 D=4
dim H = 16
dim S = 2048
dim D = 32
input q, k, v: f32[H, S, D]
scores = q @ transpose(k) / sqrt(D)
output y = softmax(where(iota(S)[:, None] >= iota(S), scores, -inf)) @ v
