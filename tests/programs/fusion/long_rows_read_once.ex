# kernels: 1
# traffic: 1.01
# sizes: B=2
dim B = 4096
input x: bf16[B, 131072]
output p = softmax(x)
