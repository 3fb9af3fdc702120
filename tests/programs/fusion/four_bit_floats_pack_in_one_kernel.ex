# sizes: B=64 D=1024; B=5 D=96
# kernels: 1
dim B = 64
dim D = 1024
input x: bf16[B, D]
blocks = reshape(f32(x), [B, D // 32, 32])
scale = max(abs(blocks), axis=-1, keepdims=true) / 6
code = reshape(to_fp4(blocks / scale), [B, D])
output scale
output packed = code[:, 0::2] | (code[:, 1::2] << 4)
