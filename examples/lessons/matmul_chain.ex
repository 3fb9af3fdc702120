# Two large matmuls, with a little elementwise work between them.
input x, up, down: f32[4096, 4096]
input bias: f32[4096]

output y = relu(x @ up + bias) @ down

#: lesson 11
#: part What else sets the time
#: title The time is in arithmetic
#: question The operators between two large matmuls fuse into one. What does that gain?
#: answer Almost nothing.
#: choice About a quarter, as one kernel in four is gone.
#: flags
#: text The matmuls take **99%** of the time, and fusion changes no FLOPs. It cannot save more than
#:   the share that the other kernels had, on a GPU or a CPU.
