# Fuzzy clustering: each point's membership of six centres in the plane.
input points: f64[1000000, 2]
input centres: f64[6, 2]
nearness = 1 / (sum(square(points[:, None] - centres), axis=-1) + 1e-9)
output membership = nearness / sum(nearness, axis=-1, keepdims=true)
