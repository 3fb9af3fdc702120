# Every reduction that runs down the columns of a row kernel starts from its own identity, in each
# of a thread's vectors. Starting from 0 would spoil any of these three.
# sizes: B=5 D=63; B=40 D=2048
dim B = 4096
dim D = 1024
input x: f32[B, D] ~ uniform(0.9, 1.1)
output y = softmax(x)
output least = min(x, axis=0)
output most = max(-x, axis=0)
output product = prod(x, axis=0)
