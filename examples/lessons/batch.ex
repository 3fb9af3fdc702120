# One layer of a language model, applied to B tokens at once.
dim B = 1
type T = f16

input x: T[B, 4096]
input w: T[4096, 4096]

output y = x @ w.T

#: lesson 6
#: part Language models
#: title Batching climbs the roofline
#: question How much longer do 64 tokens take than one?
#: choice 64 times as long.
#: choice About 8 times as long.
#: answer Hardly any longer.
#: flags --gpu a100 --sweep B=1..1024
#: text The weights are nearly all the bytes, and are read once for the whole batch, so the
#:   intensity is about the batch size: **62.1** at 64 and **228** at 256. Tokens are nearly free
#:   until it passes the ridge of **153**.
#: text A CPU has no tensor cores, and a ridge of only a few FLOPs a byte, so there only the first
#:   few tokens are nearly free. Measure it with `-D T=f32`: a CPU's BLAS has no `f16`, so for a
#:   large batch the weights are widened first.
