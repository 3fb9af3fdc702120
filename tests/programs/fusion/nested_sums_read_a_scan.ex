# A scan takes one step for each element, however often an inner loop reads it.
# sizes: T=f32; T=f64
type T = f32
input x: T[18, 5, 41]
input w: T[12]
input slots: i64[12] ~ uniform(0, 18)
output distance = sum(abs(cumsum(x, 0)[..., None] - w), -1)
output bin = sum(logcumsumexp(x, 2)[..., None] > w, -1)
output added = put(x, slots, cumsum(x, 1, reverse=true)[0], add=true)
