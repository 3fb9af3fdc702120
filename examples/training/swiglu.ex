# The gate and the value are the halves of one matmul's result.
dim D = 4096
type T = f32

input packed: T[..., 2 * D]

output y = silu(packed[..., :D]) * packed[..., D:]
