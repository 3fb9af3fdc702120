# Four elementwise operators, on a tensor of N elements.
dim N = 1048576

input x: f32[N]

output y = (x * 0.5 + x) * 0.5 + x

#: lesson 12
#: title The data fits in cache
#: question Does fusion stop helping when the tensors fit in the cache?
#: choice Yes, since nothing goes to memory.
#: answer No, it still saves launches, loads and stores.
#: flags --sweep N=4096,1048576,16777216
#: text In the first row the gain of **3.52x** is that of four launches becoming one. In the second
#:   the intermediates come back from L2, which is quicker than memory, so the gain of **3.83x** is
#:   less than the **4.97x** of the last row. But a trip through a cache is still a trip.
#: text Measure this on an idle CPU, and watch `bandwidth` fall once the tensor outgrows the caches,
#:   while the gain stays about the same. The roofline has a dashed slope for a cache that holds the
#:   data.
