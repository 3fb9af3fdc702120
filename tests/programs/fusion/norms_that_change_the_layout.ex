# One side is staged, however long the rows, so that neither is moved lane by lane.
# sizes: P=77 C=96; P=131 C=70 T=bf16
dim P = 3136
dim C = 96
type T = f32
input channels_last: T[2, P, C]
input channels_first: T[2, C, P]
output first = transpose(layernorm(channels_last))
output last = layernorm(transpose(channels_first))
