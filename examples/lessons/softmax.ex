# A norm and a softmax, spelled out, so that each reduction is an operator of its own.
dim B = 8192
dim D = 4096

input x: f32[B, D]

scale = rsqrt(mean(x * x, axis=-1, keepdims=true) + 1e-6)
normed = x * scale
e = exp(normed - max(normed, axis=-1, keepdims=true))
output p = e / sum(e, axis=-1, keepdims=true)

#: lesson 3
#: title Norms and softmax
#: question Is fusing the elementwise operators enough?
#: choice Yes: they are most of the operators
#: answer No: most of the gain is across the reductions
#: flags --fuse pointwise --explain
#: text Look at the boundaries. At `--fuse none` this program moves **1.75 GB**. `pointwise` must
#:   stop at each of the three reductions, and read the whole tensor again after it. `full` gives
#:   each row to a group of threads that keep it in registers through all three, which reaches the
#:   floor of **268 MB**. Most of the gain in a norm comes from fusing across its reductions.
