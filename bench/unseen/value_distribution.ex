# A duelling, distributional Q network's head: 18 actions of 51 atoms.
input advantage: f32[8192, 18, 51]
input value: f32[8192, 1, 51]
input support: f32[51]
p = softmax(value + advantage - mean(advantage, axis=1, keepdims=true))
output q = sum(p * support, axis=-1)
