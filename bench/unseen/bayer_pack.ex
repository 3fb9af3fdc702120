# A raw photograph's four colour sites become channels, less the black level and amplified.
input raw: i32[2848, 4256] ~ uniform(0, 16384)
level = maximum(f32(raw) - 512, 0) / 15871
sites = [level[0::2, 0::2], level[0::2, 1::2], level[1::2, 1::2], level[1::2, 0::2]]
output packed = minimum(stack(sites, axis=-1) * 100, 1)
