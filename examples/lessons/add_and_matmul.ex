# Two operators that move about as many bytes, and do very different amounts of arithmetic.
input a, b: f32[1000000]
input p, q: f32[1024, 1024]

output c = a + b
output r = p @ q

#: lesson 1
#: part What fusion saves
#: title Vector add against matmul
#: question Two operators move about 12 MB each. Do they take the same time?
#: choice Yes, since the bytes set the time.
#: choice No, the add takes longer.
#: answer No, the matmul takes longer.
#: flags --explain
#: text Follow the working. The add does one FLOP for 12 bytes, far below the ridge of **20.0**
#:   FLOPs a byte. Its bytes take **3.89 us** and its FLOPs only **14.9 ns**, so the arithmetic
#:   units idle. With the launch, that makes **5.19 us**. The matmul uses each element 1,024 times,
#:   which puts it past the ridge, and it waits **32.1 us** for arithmetic. Faster memory would help
#:   only the first, and more cores only the second.
#: text A CPU has a lower ridge, and the two still lie on opposite sides of it.
