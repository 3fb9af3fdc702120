# Mamba's short depthwise convolution over time, and its activation.
dim B = 4
dim C = 2048
dim L = 2048

input x: f32[B, C, L]
input weight: f32[C, 4]
input bias: f32[C]

output y = silu(sum(windows(pad(x, 3, 0), 4) * weight[:, None, :], axis=-1) + bias[:, None])
