# Inner loops that share an axis, that lie one within another, and that gather.
# sizes: N=600; N=50 K=12 D=12 T=bf16; N=31 K=10 D=40
dim N = 100000
dim K = 10
dim D = 12
type T = f32
input x: T[N, 1, D]
input mean_, scale: T[K, D]
input order: i32[D] ~ uniform(0, D)
z = (x - mean_) * scale
output likelihood = sum(logsumexp(-0.5 * sum(z * z, -1), -1))
output widest = min(max(z, axis=-1) - min(z, axis=-1), axis=-1)
output peak = max(sum(z / max(abs(z), axis=-1, keepdims=true), -1), axis=-1)
output picked = max(sum(take_along(z, broadcast(order, [N, K, D]), 2) * scale, -1), axis=-1)
