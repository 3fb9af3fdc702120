# Two operators that move about as many bytes, and do very different amounts of arithmetic.
input a, b: f32[1000000]
input p, q: f32[1024, 1024]

output c = a + b
output r = p @ q
