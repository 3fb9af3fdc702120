# given a = nan, 3, -2
# given b = 1, nan, -5
# want high = nan, nan, -2
# want low = nan, nan, -5
# want rectified = nan, 3, 0
# want clamped = nan, 1, -1
# want top = nan
input a, b: f32[3]
output high = maximum(a, b)
output low = minimum(a, b)
output rectified = relu(a)
output clamped = clamp(a, -1, 1)
output top = max(a)
