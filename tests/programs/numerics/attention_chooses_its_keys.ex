# Equal scores make each result the mean of the values that its query sees.
# given q = 0
# given v = 2, 4, 12, 20, 40, 120
# want last_sees_all = 3, 6, 3, 6, 30, 60, 30, 60
# want first_sees_one = 2, 3, 2, 3, 20, 30, 20, 30
# want by_head = 2, 2, 4, 4, 120, 120, nan, nan
# want blind_gives_zero = 2, 2, 4, 4, 120, 120, 0, 0
input q: bf16[4, 2, 8]
input k: bf16[2, 3, 8]
input v: bf16[2, 3, 1]
own_key = iota(4)[:, None, None] == iota(3)
output last_sees_all = attention(q, k, v, causal=true)
output first_sees_one = F.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)
output by_head = attention(q, k, v, mask=own_key)
output blind_gives_zero = F.scaled_dot_product_attention(q, k, v, own_key, enable_gqa=True)
