# The gated norm at the end of a state-space block, in eight groups.
input x, z: bf16[4096, 5120]
input w: bf16[5120]
gated = reshape(f32(x) * silu(f32(z)), [4096, 8, 640])
normed = gated * rsqrt(mean(gated * gated, axis=-1, keepdims=true) + 1e-5)
output y = w * bf16(reshape(normed, [4096, 5120]))
