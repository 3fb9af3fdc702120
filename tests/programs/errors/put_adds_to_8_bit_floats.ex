input x: f8e4m3[5]
input at: i64[2]
output y = put(x, at, 1, add=true)  # error: f8e4m3
