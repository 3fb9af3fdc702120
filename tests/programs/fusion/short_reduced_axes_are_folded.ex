# A group norm of a channels-last image, with a result for each group too.
# sizes: P=530 G=8 C=5; P=260 G=16 C=2 T=bf16
dim P = 65536
dim G = 32
dim C = 5
type T = f32
input x: T[2, P, G, C]
input weight: T[G, C]
output centre = mean(x, [1, 3], true)
output y = (x - centre) * rsqrt(var(x, [1, 3], true) + 1e-5) * weight
