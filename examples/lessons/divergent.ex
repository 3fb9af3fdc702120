# A sine takes a slower path for huge arguments. One element in every EVERY is made huge.
dim EVERY = 1
dim N = 65536

input x: f32[N]

output y = sin(where(iota(N) % EVERY == 0, x * 1e20, x))
