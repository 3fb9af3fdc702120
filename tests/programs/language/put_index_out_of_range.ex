# given at = 1, -1
input x: f32[3, 20]
input at: i64[2]
output y = put(x, at, 1)  # fails: out of range
