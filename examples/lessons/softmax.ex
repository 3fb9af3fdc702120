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
#: choice Yes, since they are most of the operators.
#: answer No, most of the gain is in fusing across the reductions.
#: flags --fuse pointwise --explain
#: text At `--fuse none` this program moves **1.75 GB**. `pointwise` must stop at each of the three
#:   reductions, and read the whole tensor again after it, so it still moves **1.48 GB**. `full`
#:   gives each row to a group of threads that keep it in registers through all three. That reaches
#:   the floor of **268 MB**, and is another **5.46x** faster. A CPU keeps the row in its cache, to
#:   the same effect.
#: run fusec examples/add_rmsnorm.ex
#: run fusec examples/lessons/library_norm.ex
#: text So a gain depends on what it is measured against. An add and an RMSNorm that is spelled out
#:   gain **5.39x**. With the library's norm, which is one kernel already, the same work gains
#:   **1.30x**. Both end at **89.1 us**.
