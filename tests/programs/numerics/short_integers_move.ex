# sizes: R=3 C=6; R=130 C=264
dim R = 3
dim C = 6
input s, t: i16[R, C] ~ uniform(-32768, 32768)
input index: i16[5] ~ uniform(0, 3)
output turned = transpose(s + t)
output pairs = s[:, 0::2] - t[:, 1::2]
output centred = s - max(s, axis=-1, keepdims=true)
output total, picked = sum(s, axis=0), take(t, index)
