input float, threadIdx, main, _0: f32[4]
output int = float + threadIdx
output __global__ = main * _0
