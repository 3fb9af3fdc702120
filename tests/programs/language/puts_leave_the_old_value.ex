# The rows move within the tensor that is updated, and another output reads it as it was.
# sizes: N=1; N=5; N=40
dim N = 5
input x: bf16[50, 32]
input to, source: i64[N] ~ uniform(0, 50)
before = x
output x = put(put(x, to, x[source]), source, 1, add=true)
output change = x - before
