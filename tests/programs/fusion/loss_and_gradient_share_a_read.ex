# kernels: 1
# traffic: 1.01
# sizes: B=5 V=1003
dim B = 1024
dim V = 32000
input logits: f32[B, V]
input target: i64[B] ~ uniform(0, 1000)
output loss = cross_entropy(logits, target)
output dlogits = grad(mean(loss), logits)
