# A norm's backward pass reduces along its rows and down its columns in one read.
# kernels: 2
# traffic: 1.06
# sizes: B=301 D=200
dim B = 32768
dim D = 1024
input x, dy: f32[B, D]
unit = rmsnorm(x)
output dx = dy - unit * mean(dy * unit, axis=-1, keepdims=true)
output dw = sum(dy * unit, axis=0)
