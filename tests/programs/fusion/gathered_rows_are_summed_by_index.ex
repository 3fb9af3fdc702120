# Passing messages along a graph's edges. The gather, with its check, lies inside the sums.
# sizes: E=700 V=60 D=16; E=2000 V=3 D=50
dim E = 1000000
dim V = 20000
dim D = 128
input h: f32[V, D]
input source, target: i32[E] ~ uniform(0, V)
output y = put(zeros([V, D]), target, h[source], add=true)
