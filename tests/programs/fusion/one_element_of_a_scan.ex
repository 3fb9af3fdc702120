# kernels: 1
# traffic: 1.01
# sizes: B=5 N=50; B=2 N=1001
dim B = 8192
dim N = 256
input x: f32[B, N] ~ uniform(0, 1)
input at: i32[B, 1] ~ uniform(0, 50)
total = cumsum(x)
output share = total / total[:, -1:]
output lowest = take_along(cummin(i32(x * -100)), at)
