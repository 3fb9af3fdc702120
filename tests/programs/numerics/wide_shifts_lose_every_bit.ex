# given a = 5, -5, 5, -5
# given n = 32, 33, -1, -32
# want left = 0
# want right = 0, -1, 0, -1
input a, n: i32[4]
output left = a << n
output right = a >> n
