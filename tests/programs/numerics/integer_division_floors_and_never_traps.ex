# given a = -7, 7, -7, 5, -2147483648
# given b = 2, -2, -2, 0, -1
# want quotient = -4, -4, 3, 0, -2147483648
# want remainder = 1, -1, -1, 0, 0
input a, b: i32[5]
output quotient = a // b
output remainder = a % b
