input x: f32[4]
input n: i32[4]
output dn = grad(sum(x * n), [x, n])  # error: x must be a float tensor, or a list of them, not i32[4]
