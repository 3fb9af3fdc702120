# What a step of decoding must do at the least: use every weight once, for each of B sequences.
# All the matrices of the model in examples/llm stand here as one.
dim B = 1
dim QUANTISED = 0  # 0 has weights of 16 bits, and 1 of 4 bits, with a scale for each 32.
dim D = 576
dim ROWS = 233472

input x: f32[B, D]
input w: bf16[ROWS, D]
input nibbles: u8[ROWS, D // 2] ~ uniform(0, 256)
input scales: f16[ROWS, D // 32, 1]

weights = f32(w)
for _ in range(QUANTISED) {
  integers = f32(stack([nibbles & 15, nibbles >> 4], -1)) - 8
  weights = flatten(reshape(integers, [ROWS, -1, 32]) * f32(scales), 1)
}
output y = x @ weights.T

#: lesson 8
#: title Tokens a second
#: question On a laptop, a batch of 8 gives nearly 8 times the tokens a second, and 4-bit weights
#:   give 3 times. What do both give?
#: choice About 24 times.
#: choice About 11 times.
#: answer No more than the batch alone.
#: flags --gpu examples/lessons/laptop.json --sweep B=1..16 --rate B
#: text A step of decoding reads every weight. With 134 million of them in 16 bits, that is
#:   **270 MB**, and **50.0 GB/s** allows **185** steps a second. One sequence leaves most of the
#:   arithmetic idle, so a batch of 8 shares the same reading, for **1.45 k** tokens a second. Then
#:   the arithmetic is full.
#: run fusec examples/lessons/tokens.ex --gpu examples/lessons/laptop.json -D QUANTISED=1 --sweep B=1..16 --rate B
#: text With 4 bits, one sequence gets **595** tokens a second. But unpacking spends the same idle
#:   arithmetic that a batch would, so 8 sequences get **1.25 k**, which is fewer than before. The
#:   two gains do not multiply.
#: run fusec examples/llm/layer.ex --gpu examples/lessons/laptop.json
#: run fusec examples/llm/head.ex --gpu examples/lessons/laptop.json
#: text The real model has 30 layers of **151 us** and a head of **1.14 ms**. That is about 176
#:   tokens a second: the weights alone account for all but a twentieth, and the rest is mostly the
#:   cache of keys and values.
#: text A real CPU stays well below both ceilings, since widening and unpacking take instructions
#:   that are not FLOPs. The pattern remains: 4 bits help one sequence, and add little to a batch of
#:   8.
