input x: f32[5, 4]
input at: i64[3]
input v: f32[2, 4]
output y = put(x, at, v)  # error: the index selects, [3, 4]
