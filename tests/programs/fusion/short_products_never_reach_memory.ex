# kernels: 1
# traffic: 1.05
# sizes: N=301 K=40; N=2000 K=300
dim N = 500000
dim K = 256
input x: f32[N, 16]
input centre: f32[K, 16]
output cost = min(sum(centre * centre, axis=-1) - 2 * (x @ transpose(centre)), axis=-1)
