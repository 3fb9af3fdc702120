# The likeliest next token of each sequence. Weights are stored as in layer.ex.
dim B = 1
dim D = 576
dim VOCABULARY = 49152
const eps = 1e-5
type W = bf16
dim BITS = 16
dim PACKED = 4 // BITS
dim SCALED = 8 // BITS - PACKED

input x: f32[B, D]
input norm: f32[D]
input w: W[VOCABULARY, D >> PACKED]
input scale: f16[VOCABULARY, D // 32 * SCALED]

for _ in range(PACKED) { w = flatten(f32(stack([w & 15, w >> 4], -1)) - 8, 1) }
for _ in range(SCALED) { w = flatten(f32(w.unflatten(1, [-1, 32])) * f32(scale)[..., None], 1) }
output token = argmax(rmsnorm(x, norm, eps) @ f32(w).T, -1)
