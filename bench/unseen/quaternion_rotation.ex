# Rigid bodies: each point is turned by its own quaternion.
input q: f32[3000000, 4]
input p: f32[3000000, 3]
def cross(a, b) = stack([
    a[:, 1] * b[:, 2] - a[:, 2] * b[:, 1],
    a[:, 2] * b[:, 0] - a[:, 0] * b[:, 2],
    a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]], -1)
unit = q * rsqrt(sum(q * q, axis=-1, keepdims=true))
t = 2 * cross(unit[:, 1:], p)
output turned = p + unit[:, :1] * t + cross(unit[:, 1:], t)
