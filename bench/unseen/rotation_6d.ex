# Two predicted vectors become an orthonormal pair, by Gram and Schmidt.
input x: f32[3000000, 6]
def unit(v) = v * rsqrt(sum(v * v, axis=-1, keepdims=true) + 1e-6)
first = unit(x[:, :3])
second = unit(x[:, 3:] - sum(first * x[:, 3:], axis=-1, keepdims=true) * first)
output frame = concat([first, second], -1)
