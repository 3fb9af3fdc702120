# Added one after another in f32, these would stop growing long before the end.
# given x = 0.7
input x: f32[3000000]
output average = mean(x)
