# A norm and a softmax of N elements, in rows of D.
dim D = 4096
dim N = 33554432

input x: f32[N // D, D]

output p = softmax(rmsnorm(x))

#: lesson 13
#: title The rows outgrow the registers
#: question A fused kernel keeps each row on the chip. What happens when a row is too long for that?
#: choice It cannot be fused.
#: answer It is read more than once, and the gain shrinks.
#: choice Nothing changes.
#: flags --sweep D=4096,32768,2097152
#: text While a row fits, the plan moves **268 MB** and gains **2.00x**. The longest row is read
#:   three times, for **537 MB**, and the gain is **1.50x**. A CPU keeps rows in its cache, and also
#:   slows down when they outgrow it. Its gain need not shrink, since the unfused plan slows down
#:   too.
#: run fusec examples/lessons/long_rows.ex -D N=1048576 --sweep D=4096,32768 --bench --device sim
#: text Before that point, a longer row takes more `registers` in each thread, so fewer threads fit
#:   on an SM, and `occupancy` falls. That alone costs no time in the table above: each thread has
#:   more loads in flight, which hides the memory's latency as well.
