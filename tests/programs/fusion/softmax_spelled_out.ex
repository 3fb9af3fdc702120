# kernels: 1
# traffic: 1.001
# sizes: B=5 D=300
dim B = 8192
dim D = 2048
input x: f32[B, D]
e = exp(x - max(x, axis=-1, keepdims=true))
output p = e / sum(e, axis=-1, keepdims=true)
