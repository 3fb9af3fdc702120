# sizes: N=40; N=1; N=0; N=3000; N=140001
dynamic dim N = 40
input x: f32[2, N] ~ uniform(0, 1)
output along, down = cumsum(x, reverse=true), cumprod(x, axis=0)
output soft = sum(logcumsumexp(x), -1)
