# A chain of elementwise operators, two for each step.
dim STEPS = 4
dim N = 16000000

input x: f32[N]

y = x
for i in range(STEPS) {
  y = y * 0.5 + x
}
output y

#: lesson 2
#: title A chain of growing length
#: question What does one more operator add to the time of a fused chain?
#: choice Another trip through memory.
#: answer Nothing, until the arithmetic catches up.
#: choice Nothing, however long the chain.
#: flags --sweep STEPS=1..128
#: text Read down `before` and `after`. Unfused, each operator is another trip through memory.
#:   Fused, the chain moves **128 MB** whatever its length, and the arithmetic hides behind the wait
#:   until it catches up. That happens before the ridge, because the peak rate counts a fused
#:   multiply-add as two FLOPs, and these are separate instructions.
#: run fusec examples/lessons/chain.ex --gpu examples/lessons/laptop.json --sweep STEPS=1..128
#: text This device is only two numbers, so it has the plain roofline: 128 MB at **50.0 GB/s** is
#:   **2.56 ms**, and the time stays there exactly until the ridge of **8.00**. A real CPU catches
#:   up after fewer steps.
