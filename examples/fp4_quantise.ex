# Four-bit floats, two to a byte, with one power-of-two scale for each 32.
dim B = 8192
dim D = 4096

input x: bf16[B, D]

blocks = reshape(f32(x), [B, D // 32, 32])
exponent = maximum((bitcast(max(abs(blocks), axis=-1, keepdims=true), i32) >> 23) - 2, 1)
code = reshape(to_fp4(blocks / bitcast(exponent << 23, f32)), [B, D])
output packed = code[:, 0::2] | (code[:, 1::2] << 4)
output scale = u8(exponent[:, :, 0])
