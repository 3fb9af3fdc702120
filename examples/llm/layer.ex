# One new token of each sequence goes through one layer of a Llama. The sizes are SmolLM2-135M's.
dim B = 1
dynamic dim S = 256  # Tokens so far, with the new one.
dim D = 576
dim HIDDEN = 1536
dim HEADS = 9
dim KV_HEADS = 3
dim WIDTH = 64
const eps = 1e-5
const theta = 1e5

# Weights are floats, or have a scale for each 32: 8 bits are i8, and 4 bits lie in pairs in u8.
type W = bf16
dim BITS = 16
dim PACKED = 4 // BITS
dim SCALED = 8 // BITS - PACKED

dim QKV = (HEADS + 2 * KV_HEADS) * WIDTH

input x: f32[B, D]
input keys, values: f32[S, B, KV_HEADS, WIDTH]
input attention_norm, mlp_norm: f32[D]
input qkv: W[QKV, D >> PACKED]
input qkv_scale: f16[QKV, D // 32 * SCALED]
input project: W[D, HEADS * WIDTH >> PACKED]
input project_scale: f16[D, HEADS * WIDTH // 32 * SCALED]
input gate: W[HIDDEN, D >> PACKED]
input gate_scale: f16[HIDDEN, D // 32 * SCALED]
input up: W[HIDDEN, D >> PACKED]
input up_scale: f16[HIDDEN, D // 32 * SCALED]
input down: W[D, HIDDEN >> PACKED]
input down_scale: f16[D, HIDDEN // 32 * SCALED]

# Each loop has one turn or none.
def linear(x, w, scale) {
  for _ in range(PACKED) { w = flatten(f32(stack([w & 15, w >> 4], -1)) - 8, 1) }
  for _ in range(SCALED) { w = flatten(f32(w.unflatten(1, [-1, 32])) * f32(scale)[..., None], 1) }
  return x @ f32(w).T
}

def rotated(x) {
  angle = (S - 1) * (1 / theta ** (f32(iota(WIDTH // 2)) * 2 / WIDTH))
  a, b = chunk(x, 2, -1)
  return concat([a * cos(angle) - b * sin(angle), b * cos(angle) + a * sin(angle)], -1)
}

heads = reshape(linear(rmsnorm(x, attention_norm, eps), qkv, qkv_scale), [B, -1, WIDTH])
q, k, v = split(heads, [HEADS, KV_HEADS, KV_HEADS], 1)
output keys = put(keys, S - 1, rotated(k))
output values = put(values, S - 1, v)
seen = attention(rotated(q)[:, :, None], keys.permute(1, 2, 0, 3), values.permute(1, 2, 0, 3))
x = x + linear(flatten(seen, 1), project, project_scale)

h = rmsnorm(x, mlp_norm, eps)
h = silu(linear(h, gate, gate_scale)) * linear(h, up, up_scale)
output y = x + linear(h, down, down_scale)
