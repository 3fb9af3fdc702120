# A protein model's pair representation, normed and gated.
input pair, gate: bf16[384, 384, 128]
input w, b: bf16[128]
input is_real: bool[384]
output y = layernorm(pair, w, b) * sigmoid(gate) * bf16(is_real[:, None] & is_real)[:, :, None]
