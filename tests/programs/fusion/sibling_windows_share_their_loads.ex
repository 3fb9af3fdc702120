# Local moments are windows of different values, which slide together.
# sizes: B=3 N=77
# kernels: 1
# traffic: 1.01
dim B = 4096
dim N = 2048
input x: f32[B, N]
output first = mean(windows(x, 7), -1)
output second = mean(windows(x * x, 7), -1)
