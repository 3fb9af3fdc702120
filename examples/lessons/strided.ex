# Reads one element in every STRIDE, and N of them whatever the stride.
dim STRIDE = 1
dim N = 16777216

input x: f32[N * STRIDE]

output y = x[::STRIDE] * 2

#: lesson 14
#: title The accesses are not coalesced
#: question A kernel reads every eighth element of a longer tensor. Does it take longer than one
#:   that reads as many side by side?
#: choice No, it reads the same bytes.
#: answer Yes, over four times as long.
#: choice Yes, eight times as long.
#: flags --sweep STRIDE=1,2,8,16
#: text A GPU's memory moves in 32-byte sectors. At a stride of 8, each 4-byte element brings a
#:   whole sector. The stores are still dense, so an element costs 32 + 4 bytes in place of 4 + 4,
#:   and **45.5 us** becomes **200 us**. A longer stride wastes no more.
#: run fusec examples/lessons/strided.ex -D N=16384 --sweep STRIDE=1,2,8 --bench --device sim
#: text The simulator counts it. `sectors` is the share of the moved bytes that the threads asked
#:   for, stores included: 8 of 36, or **22%**. At a stride of 2 they ask for whole vectors and drop
#:   half, so the waste shows in `asked` instead.
#: text A CPU's memory moves in lines of 64 bytes or more, so there the time still grows at a stride
#:   of 16.
