# Each chunk leaves its best, and the last may have fewer than k.
# kernels: 2
# traffic: 1.08
# sizes: N=131077 K=1024; N=140000 K=1
dim N = 10000000
dim K = 1024
input x: bf16[N]
output values, index = topk(abs(x), K)
