# kernels: 2
# traffic: 1.01
# sizes: B=3 V=1003; B=2 V=20011
dim B = 256
dim V = 50257
input logits: f32[B, V] ~ normal(0, 3)
input draw: f32[B, 1] ~ uniform(0, 1)
top, candidate = topk(logits / 0.7, 40)
total = cumsum(exp(top - top[:, :1]))
choice = argmax(i32(total >= draw * total[:, -1:]), axis=-1, keepdims=true)
output token = take_along(candidate, choice)
