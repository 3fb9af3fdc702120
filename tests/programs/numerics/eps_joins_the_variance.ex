input x: f32[2, 4, 9] ~ normal(0, 0.002)
output a, b, c = layernorm(x), rmsnorm(x), groupnorm(x, 2)
output d, e, f = layer_norm(x, eps=1e-4), rms_norm(x, eps=1e-4), group_norm(x, 2, eps=1e-4)
