# The backward pass of y = silu(rmsnorm(x) * w). It gives x's gradient from y's.
dim STORED = 0  # 1 reads what the forward pass stored, and 0 computes it again.
dim B = 8192
dim D = 4096

input x, dy: f32[B, D]
input w: f32[D]
input scale: f32[B, 1]  # The norm's, which is stored either way.
input stored_normed, stored_h, stored_gate: f32[B, D]

normed = x * scale
h = normed * w
gate = sigmoid(h)
for _ in range(STORED) {
  normed, h, gate = [stored_normed, stored_h, stored_gate]
}

d = dy * gate * (1 + h * (1 - gate)) * w
output dx = scale * (d - normed * mean(d * normed, axis=-1, keepdims=true))

#: lesson 9
#: title What the backward pass should store
#: question The backward pass needs three values from the forward pass. Is it quicker to read them,
#:   or to compute them again?
#: choice Read them, which saves FLOPs.
#: answer Compute them again, if the pass is fused.
#: choice Compute them again, fused or not.
#: flags --sweep STORED=1,0
#: text Unfused, computing them again is three more kernels, so storing wins. That is why eager
#:   frameworks store. Fused, the extra arithmetic hides behind the memory, and reading `x` in place
#:   of three tensors cuts **671 MB** to **403 MB**. The forward pass need not write them either, or
#:   hold them until now. The same holds on a CPU, by a smaller margin.
#: run fusec examples/training/add_norm.ex --backward x,weight --explain
#: text What is worth storing is small and costs a whole pass to find. When fusec derives a backward
#:   pass, it saves only such results of reductions: here `saved_0`, the norm's one scale for each
#:   row.
