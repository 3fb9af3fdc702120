# sizes: A=3 B=5 C=7; A=1 B=300 C=1; A=40 B=2 C=1030; A=9 B=33 C=64 T=bf16
dim A = 3
dim B = 5
dim C = 7
type T = f32
input x: T[A, B, C]
output a, b, c, d = sum(x), sum(x, 0), mean(x, axis=1, keepdims=true), max(x, axis=[0, 2])
output e, f, g = min(x, axis=-1), var(x, axis=[1, 2], correction=1), logsumexp(x, axis=1)
output h, i, j = argmax(x, axis=1), argmin(x), prod(1 + f32(x) / 16, axis=0)
output k, l = any(x > 2, axis=-1), all(x < 2, axis=[0, 1])
