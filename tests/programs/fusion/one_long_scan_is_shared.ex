# Each chunk is summed, and then scanned from the total of those before it.
# kernels: 2
# traffic: 1.55
# sizes: N=300001; N=140000
dim N = 100000000
input a: f32[N] ~ uniform(0, 1)
output count = cumsum(a > 0.5, reverse=true)
output h = linear_scan(a, 1, reverse=true)
