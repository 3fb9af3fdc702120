# A little of all that a launcher must handle. With small integers as data, every sum is exact.
dynamic dim B = 64
input x: f32[B, 256]
input w: f32[256, 64]
input row: i32[B] ~ uniform(0, B)
input scale: f32
input seen, count: i32[B]

h = x - max(x, axis=1, keepdims=true)
output y = take(h @ w, row)
output x = x * scale + h
output top = max(x)
output seen = put(seen, row, row)
output next = count + 1
