# sizes: N=9; N=8200; N=300001
dim N = 8200
input tail: f32[3, 1]
# given tail = 1.0986122886681098, -inf, inf
x = where(iota(N) == N - 1, tail, where(iota(N) == N - 2, minimum(tail, 0), -inf))
output p = softmax(x)
output total = logsumexp(x, axis=-1)
