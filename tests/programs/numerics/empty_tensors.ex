input x: f32[2, 0]
output total = sum(x, axis=1)
output average = mean(x, axis=1)
output p = softmax(x)
output columns = sum(x, axis=0)
