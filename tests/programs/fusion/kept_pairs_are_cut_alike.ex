# A CPU keeps bf16 elements as the even and odd ones of each step. Aligning a store shifts the steps,
# and every sweep must shift them alike, though only one of them sums in strips.
input x, residual: bf16[16, 4099]
h = x + residual
output h
output y = bf16(f32(h) * rsqrt(mean(f32(h) * f32(h), axis=-1, keepdims=true)))
