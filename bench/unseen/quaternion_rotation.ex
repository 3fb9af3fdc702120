# Rigid bodies: each point is turned by its own quaternion.
input q: f32[3000000, 4]
input p: f32[3000000, 3]
def minor(a, b, i, j) = a[:, i] * b[:, j] - a[:, j] * b[:, i]
def cross(a, b) = stack([minor(a, b, 1, 2), minor(a, b, 2, 0), minor(a, b, 0, 1)], -1)
unit = q * rsqrt(sum(q * q, axis=-1, keepdims=true))
t = 2 * cross(unit[:, 1:], p)
output turned = p + unit[:, :1] * t + cross(unit[:, 1:], t)
