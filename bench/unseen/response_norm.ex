# ConvNeXt V2's global response normalisation, channels last.
input x: bf16[48, 28, 28, 768]
input gamma, beta: f32[768]
h = f32(x)
energy = sqrt(sum(h * h, axis=[1, 2], keepdims=true))
share = energy / (mean(energy, axis=-1, keepdims=true) + 1e-6)
output y = bf16(gamma * (h * share) + beta + h)
