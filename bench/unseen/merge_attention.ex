# Split attention's partial results, combined by their log-sum-exps.
input partial: f16[6, 2048, 16, 64]
input log_total: f32[6, 2048, 16]
w = softmax(log_total, 0)
output y = f16(sum(f32(partial) * w[:, :, :, None], axis=0))
