# Terms that are nearly equal all round the same way, so one carry for a whole row would pass the bound.
input x: f32[256, 1024] ~ uniform(0.1, 0.1000001)
output y = transpose(cumsum(x, 1))
