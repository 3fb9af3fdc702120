# Rotary positions on the first 32 of each head's 80 dimensions.
input q: bf16[4, 32, 2048, 80]
input cosine, sine: bf16[2048, 32]
turned = concat([-q[:, :, :, 16:32], q[:, :, :, :16]], -1)
output y = concat([q[:, :, :, :32] * cosine + turned * sine, q[:, :, :, 32:]], -1)
