# One vector times a matrix of weights that are stored as W.
type W = f32
dim N = 16384

input x: f32[N]
input w: W[N, N]

output y = sum(f32(w) * x, axis=-1)

#: lesson 4
#: title Fewer bytes
#: question Once a kernel is at the floor, what is left?
#: choice Nothing
#: answer Storing the weights in fewer bits
#: flags --sweep W=f32,bf16,f8e4m3
#: run fusec examples/lessons/weights_int4.ex
#: text The floor itself. In `after`, time follows the bytes from **1.07 GB** down to **269 MB**. At
#:   4 bits and **134 MB**, unpacking the weights takes nearly as long as reading them. In `before`,
#:   narrow weights are slower than `f32`, because the cast writes them out again at full width.
#:   Quantisation pays only when it is fused.
