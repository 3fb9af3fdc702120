# Too long for one block's registers. An A100 has no clusters, so it keeps them in shared memory.
# kernels: 1
# traffic: 1.01
input x: f32[54, 33001]
output y = rmsnorm(x)
