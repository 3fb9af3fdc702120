# A vision transformer's residual branch, scaled and dropped by sample, and the next norm.
input x, branch: bf16[64, 257, 1024]
input gamma, w, b: bf16[1024]
input kept: bf16[64, 1, 1] ~ uniform(0, 1.2)
output h = x + branch * gamma * kept
output y = layernorm(h, w, b)
