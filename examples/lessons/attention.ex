# Attention over S tokens, spelled out.
dim S = 4096
dim HEADS = 8
dim WIDTH = 64

input q, k, v: f32[HEADS, S, WIDTH]

scores = q @ k.transpose(1, 2) / WIDTH ** 0.5
output y = softmax(scores) @ v

#: lesson 10
#: title Attention without its scores in memory
#: question Attention has a score for each pair of tokens. If there are twice the tokens, how many
#:   more bytes must it move?
#: choice Four times as many, like the scores.
#: answer Twice as many, like its inputs.
#: flags --gpu rtx4090 --sweep S=2048,4096,8192
#: text Unfused, the scores go through memory three times, and `before` grows with their number. The
#:   softmax seems to need a whole row of them before any can be used. But a kernel can keep a
#:   running maximum, a running sum and a running weighted sum of `v`, and rescale the sums whenever
#:   the maximum rises. Then each score is used once and dropped. This is the idea of
#:   FlashAttention.
#: text The one kernel moves only `q`, `k`, `v` and `y`: **33.6 MB** at 4,096 tokens and **67.1 MB**
#:   at 8,192. The FLOPs still grow fourfold, so it is bound by compute, and its time does too.
#: run fusec examples/lessons/attention.ex --explain
#: text An H100 has over three times the bandwidth and no more FP32 arithmetic, so the scores cost
#:   it less. There fusec predicts that two calls to cuBLAS are quicker than its own kernel, and
#:   keeps them. A CPU gains from the one kernel once the scores outgrow its caches, though by less.
