input float, threadIdx, main, _0: f32[4]
output int = float + threadIdx
input lanes_: f32[4099, 4]
output spare_ = f64(lanes_)[:, ::-1] * 2
output __global__ = main * _0
