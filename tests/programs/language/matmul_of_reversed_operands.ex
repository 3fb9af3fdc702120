input a: f32[3, 20, 24]
input b: f32[3, 24, 18]
output batches, rows, inner = a[::-1] @ b, a[:, ::-1] @ b, a[..., ::-1] @ b[:, ::-1]
