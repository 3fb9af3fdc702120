# One AdamW step. The three outputs may overwrite the inputs of the same name.
dim N = 16777216
const beta1 = 0.9
const beta2 = 0.999

input p, g, m: f32[N]
input v: f32[N] ~ uniform(0, 1)
input lr: f32 ~ uniform(0.001, 0.01)
input step: f32 ~ uniform(1, 1000)

m = beta1 * m + (1 - beta1) * g
v = beta2 * v + (1 - beta2) * g * g
m_hat = m / (1 - beta1 ** step)
v_hat = v / (1 - beta2 ** step)
p = p * (1 - lr * 0.01) - lr * m_hat / (sqrt(v_hat) + 1e-8)

output p, m, v
