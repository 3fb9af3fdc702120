# kernels: 1
# traffic: 1.01
# sizes: B=5 D=300
dim B = 8192
dim D = 2048
input x, r: bf16[B, D]
input w1: bf16[D]
input w2: bf16[D] ~ uniform(-0.3, 0.3)
output h = r + rmsnorm(x, w1)
output y = softmax(layernorm(h, w2))
