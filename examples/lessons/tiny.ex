# A million additions, shared between OPS operators.
dim OPS = 1000

input x, step: f32[1000000 // OPS]

for i in range(OPS) {
  x = x + step
}
output x

#: lesson 5
#: title A thousand tiny operations against one big one
#: question Each row does a million additions. Why is the last so slow?
#: choice It moves more bytes
#: answer Each operator is a launch
#: flags --sweep OPS=1,10,100,1000
#: text Look at `before`, where every row moves the same **12.0 MB** in all. A kernel costs
#:   microseconds to start, however little it does, and a thousand elements cannot fill a GPU. Here
#:   fusion helps by removing launches, until a kernel holds so many additions that they outlast its
#:   launch. On a GPU, `--bench` times the plan both as a CUDA graph and as plain launches, which
#:   shows how much of that cost is the host's.
