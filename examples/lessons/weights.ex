# A matrix of weights that are stored as W, times one vector.
type W = f32
dim N = 16384

input x: f32[N]
input w: W[N, N]

output y = f32(w) @ x

#: lesson 4
#: title Fewer bytes
#: question A fused kernel reads each weight once. What can still make it faster?
#: choice Nothing: it is at the floor.
#: choice More arithmetic units.
#: answer Storing the weights in fewer bits.
#: flags --sweep W=f32,bf16,f8e4m3
#: text That lowers the floor itself. In `after`, time follows the bytes from **1.07 GB** down to
#:   **269 MB**. In `before`, narrow weights are slower than `f32`, because the cast writes them out
#:   again at full width. Quantisation pays only when it is fused.
#: run fusec examples/lessons/weights_int4.ex --explain
#: text At 4 bits and **134 MB**, the instructions that unpack the weights take nearly as long as
#:   reading them. A CPU has less arithmetic to spare for each byte, so there unpacking sets the
#:   time from 8 bits down, and the time falls by less than the bytes.
