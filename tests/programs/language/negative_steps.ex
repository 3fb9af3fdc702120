# sizes: R=1 C=1; R=5 C=37; R=70 C=256
dynamic dim R = 6
dim C = 64
input x: f32[R, C]
input h: bf16[R, C]
output mirrored, upside_down, sparse = x[:, ::-1] * x, h[::-1], x[::-2, -2::-3]
output turned = transpose(flip(h, [0, 1]))
output normed = softmax(x[:, ::-1])[:, ::-1]
output flat = reshape(x[::-1], [-1])[::-1] + 1
output shifted = reshape(transpose(x[1:])[::-1], [-1])[::-1]
output x = x[::-1, ::-1]
