# One new token attends to its cache. Four query heads share each key head, which is read once.
dim B = 4
dim S = 4096
type T = f32

input q: T[B, 32, 1, 128]
input k, v: T[B, 8, S, 128]

output y = attention(q, k, v)
