input x: f32[4, 6, 10]
input ids: i64[2, 3] ~ uniform(0, 4)
output a, b, c, d = x[1], x[:, -1], x[..., 1::3], x[1:3, None, :100, -4:]
output e, f = reshape(x, [-1, 15]) + 1, reshape(permute(x, [2, 0, 1]), [8, 30]) * 2
output g, h = concat([x, x[:, :2] * 2, -x[:, 5:]], axis=1), stack([x[0], x[3] + 1], axis=-1)
output i, j = take(x, ids), take_along(x, argmax(x, axis=1, keepdims=true), axis=1)
output k = x[:, :, 1:] - x[:, :, :-1]
