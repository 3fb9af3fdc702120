# given x = -inf
# want first = 0, 0
# want least = 0, 0
input x: f32[2, 100]
output first = argmax(x, -1)
output least = argmin(-x, -1)
