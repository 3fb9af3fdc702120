# kernels: 1
# traffic: 1.01
# sizes: B=6 D=512
dim B = 8192
dim D = 4096
input x: bf16[B, D]
blocks = reshape(rmsnorm(f32(x)), [B, D // 128, 128])
output scale = max(abs(blocks), axis=-1, keepdims=true) / 127
output q = i8(round(blocks / scale))
