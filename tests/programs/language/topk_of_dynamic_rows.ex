# sizes: B=37 N=8 K=2; B=2 N=1025 K=1024; B=3 N=9001 K=100; B=2 N=50 K=0; B=0 N=5 K=2; B=2 N=1 K=1
dynamic dim B = 64
dynamic dim N = 1000
dynamic dim K = 10
input x: f16[B, N]
top, index = topk(x, K)
output index
output total = sum(top, axis=-1)
