# kernels: 1
# sizes: B=5 V=300
dim B = 2048
dim V = 8192
input x: f32[B, V]
top, index = topk(x, 12)
output total = cumsum(top)
output latest = cummax(index, reverse=true)
