# The results are read while the row is walked again, beside others that are stored.
# kernels: 1
# traffic: 1.01
# sizes: N=256; B=2 N=70000
dim B = 130
dim N = 256
input x: f32[B, N]
top, index = topk(x, 20)
output top
output kept = where(x >= top[:, -1:], x, 0)
output mask = any(iota(N)[:, None] == index[:, None, :], axis=-1)
