input x: f32[5, 4]
input at: i64[6, 2]
output y = put_along(x, at, 1)  # error: longer than f32[5, 4] on axis 0
