# xLSTM's scalar cell, whose exponential gates share a stabiliser.
input gates: f32[4096, 4, 640]
input cell, stabiliser: f32[4096, 640]
input normaliser: f32[4096, 640] ~ uniform(1, 2)
forget = logsigmoid(gates[:, 1]) + stabiliser
output m = maximum(gates[:, 0], forget)
write = exp(gates[:, 0] - m)
keep = exp(forget - m)
output c = keep * cell + write * tanh(gates[:, 2])
output n = keep * normaliser + write
output h = sigmoid(gates[:, 3]) * c / n
