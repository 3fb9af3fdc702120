# kernels: 1
# traffic: 1.001
# sizes: B=5 D=300
dim B = 8192
dim D = 2048
input a, b: f32[B, D]
output cosine = sum(a * b, axis=-1) * rsqrt(sum(a * a, axis=-1) * sum(b * b, axis=-1))
output peak = argmax(a, axis=-1)
