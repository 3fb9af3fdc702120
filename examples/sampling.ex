# Top-k and top-p sampling of the next token, given a uniform draw for each row.
dim B = 256
dim V = 128256

input logits: f32[B, V] ~ normal(0, 3)
input u: f32[B, 1] ~ uniform(0, 1)

top, candidate = topk(logits / 0.8, 50)
p = softmax(top)
p = where(cumsum(p) - p < 0.9, p, 0)
total = cumsum(p)
choice = argmax(i32(total >= u * total[:, -1:]), axis=-1, keepdims=true)
output token = take_along(candidate, choice, axis=-1)
