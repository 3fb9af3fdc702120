# A transformer block: attention, and then a gated MLP.
dim S = 1024
dim D = 1024
dim HEADS = 16
type T = bf16

input x: T[S, D]
input first_norm, second_norm: T[D]
input qkv: T[D, 3 * D] ~ normal(0, 0.02)
input project: T[D, D] ~ normal(0, 0.02)
input gate, up: T[D, 3 * D] ~ normal(0, 0.02)
input down: T[3 * D, D] ~ normal(0, 0.02)

q, k, v = chunk(reshape(rmsnorm(x, first_norm) @ qkv, [S, 3 * HEADS, -1]).transpose(0, 1), 3, 0)
seen = softmax(q @ k.transpose(1, 2) / (D // HEADS) ** 0.5) @ v
x = x + flatten(seen.transpose(0, 1), 1) @ project
h = rmsnorm(x, second_norm)
output y = x + (silu(h @ gate) * (h @ up)) @ down

#: lesson 7
#: title A transformer block
#: question Matmuls are over 99% of the FLOPs. How much of the time goes on the rest?
#: choice About 1%.
#: choice About 10%.
#: answer About half.
#: flags --fuse pointwise
#: text At this level every matmul is a BLAS call. The norms, softmax, activations and adds are
#:   **0.4%** of the FLOPs, and **46%** of the time before fusion. They run at the memory's pace
#:   while the matmuls run on the tensor cores.
#: run fusec examples/lessons/block.ex --fuse pointwise -D T=f32
#: text In `f32` the matmuls slow down, and that share falls to **22%**. The faster the arithmetic,
#:   the more the rest matters. A CPU's arithmetic is slower still beside its memory, so there the
#:   rest is only a few percent.
