# kernels: 2
# traffic: 1.51
# sizes: B=2 V=200003
dim B = 4
dim V = 4000037
input x: f32[B, V]
output p = softmax(x / 0.7)
