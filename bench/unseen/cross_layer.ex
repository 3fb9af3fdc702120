# Two layers of a deep and cross network, on a recommender's features.
input x: f32[32768, 429]
input w1, b1, w2, b2: f32[429]
def crossed(first, last, w, b) = first * sum(last * w, axis=-1, keepdims=true) + b + last
output y = crossed(x, crossed(x, x, w1, b1), w2, b2)
