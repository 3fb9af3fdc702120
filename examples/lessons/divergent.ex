# A sine takes a slower path for huge arguments. A thread takes four elements, and SLOW of every 32
# threads are given huge ones.
dim SLOW = 1
dim N = 16384

input x: f32[N]

output y = sin(where(iota(N) // 4 % 32 < SLOW, x * 1e20, x))

#: lesson 15
#: title The threads diverge
#: question One thread in 32 takes a slow path. How much more must the GPU issue?
#: choice About a thirty-second of the slow path.
#: answer As much as if all 32 took it.
#: flags --sweep SLOW=0,1,32 --bench --device sim
#: text The 32 lanes of a warp share one instruction stream. With no slow lane, the warps have
#:   `issued` **19.1 k** instructions. One slow lane makes that **80.4 k**, nearly the **80.5 k** of
#:   all 32, and on average only **28%** of the `lanes` are at work.
#: text The slow path also reads a small table, which shows in `asked`. The predicted time is the
#:   same in every row, because the model cannot see the data. A CPU's vectors are narrower than a
#:   warp, so most of them hold no slow element, and one thread's share costs much less than all.
