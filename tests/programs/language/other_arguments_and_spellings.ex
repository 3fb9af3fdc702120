# given target = 2, 1, 0
input x, y: f32[3, 5]
input target: i64[3]
output a, b, c, d = leaky_relu(x), elu(x, alpha=0.5), clamp(x, min=-.5), clip(x, max=0x01)
output e, f, g, h = max(x, y), min(x, y), pow(abs(x), y), cat([x, y * 1_000], dim=1)
output loss = cross_entropy(x, target, ignore_index=1)
