# A CPU keeps bf16 elements as the even and odd ones of each step. Aligning a store shifts the steps,
# and every sweep must shift them alike, though only one of them sums in strips.
input x, residual: bf16[16, 4099]
h = x + residual
output h
output y = bf16(f32(h) * rsqrt(mean(f32(h) * f32(h), axis=-1, keepdims=true)))

# Here only the first sweep has a test, at which it is cut.
input a, b: bf16[16, 777]
late = where(iota(777) >= 300, a + b, a * b)
output late
output z = bf16(f32(late) / sum(abs(f32(late)), axis=-1, keepdims=true))
