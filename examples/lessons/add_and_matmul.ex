# Two operators that move about as many bytes, and do very different amounts of arithmetic.
input a, b: f32[1000000]
input p, q: f32[1024, 1024]

output c = a + b
output r = p @ q

#: lesson 1
#: title Vector add against matmul
#: question Two operators move about 12 MB each. Do they take the same time?
#: choice Yes: the bytes set the time
#: answer No: the matmul takes longer
#: choice No: the add takes longer
#: flags
#: text Compare `FLOP/B` with the ridge of **20.0**. The add moves 12 bytes for each FLOP, an
#:   intensity of **0.083**, so the arithmetic units idle while it waits for memory. The matmul uses
#:   each element 1,024 times, reaches **171**, and waits for arithmetic. Faster memory would help
#:   only the first, and more cores only the second.
