# One layer of a language model, applied to B tokens at once.
dim B = 1

input x: f16[B, 4096]
input w: f16[4096, 4096]

output y = x @ w

#: lesson 6
#: title Batching climbs the roofline
#: question How much longer do 64 tokens take than one?
#: choice 64 times as long
#: choice 8 times as long
#: answer No longer
#: flags --gpu a100 --sweep B=1,64,256,1024
#: text They take no longer. The weights are nearly all the bytes, and are read once for the whole
#:   batch, so the intensity is about the batch size: **62.1** at 64 and **228** at 256. Tokens are
#:   free until it passes the ridge of **153**. Decoding one sequence has a batch of one, so it is
#:   memory-bound: 14 GB of weights at **2.04 TB/s** take at least 6.9 ms for each token, which is
#:   at most about 145 tokens a second.
#: text A batch of one is even predicted to be a little slower than 64, because it is planned
#:   differently. A larger batch is one call to cuBLAS. A single row gets fusec's own kernel, which
#:   other operators can fuse with. It splits the sum among blocks to fill the GPU, and a second
#:   launch adds up their parts.
