# sizes: B=3 D=1; B=5 D=31; B=130 D=64; B=3 D=1025; B=2 D=12288; B=2 D=70001; B=3 D=40000 T=bf16
dim B = 3
dim D = 8
type T = f32
input x: T[B, D] ~ normal(1, 3)
input w, b: T[D]
input target: i32[B] ~ uniform(0, D)
output p, q, down = softmax(x), log_softmax(x), softmax(x, axis=0)
output l, r = layernorm(x, w, b), rmsnorm(x, w, eps=1e-5)
output loss = cross_entropy(x, target)
