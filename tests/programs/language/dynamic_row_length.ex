# sizes: S=1; S=100; S=40003
dynamic dim S = 512
input past: f32[3, S]
input new: f32[3, 1]
output p = softmax(concat([past, new], axis=-1))
output average = sum(past, axis=-1) / S
