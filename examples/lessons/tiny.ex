# A million additions, shared between OPS operators.
dim OPS = 1000

input total: f32[1000000 // OPS]
input terms: f32[OPS, 1000000 // OPS]

for i in range(OPS) {
  total = total + terms[i]
}
output total

#: lesson 5
#: title A thousand tiny operations against one big one
#: question A million additions run as one kernel, or as a thousand. Which is quicker on a GPU?
#: choice Neither, since the bytes and FLOPs are the same.
#: answer One kernel, by hundreds of times.
#: choice A thousand, since each fits in the cache.
#: flags --fuse none --sweep OPS=1,10,100,1000
#: text Every row moves **12.0 MB** at the same intensity, and the time goes from **5.19 us** to
#:   **2.21 ms**. However little a kernel does, it costs about 2.2 us: 1.3 us to launch, and one
#:   wait for memory.
#: run fusec examples/lessons/tiny.ex --sweep OPS=1000
#: text Fusion removes two thirds of the bytes here, but gains **204x**, so nearly all of that comes
#:   from the launches. It leaves three kernels and not one, because fusec limits a kernel's size.
#: text This does not hold on a CPU. There a small kernel is a plain function call, of some
#:   nanoseconds, and the running total stays in the nearest cache. The thousand can be as quick as
#:   the one, or quicker.
