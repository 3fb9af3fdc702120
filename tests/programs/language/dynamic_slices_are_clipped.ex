# sizes: S=3; S=0; S=1; S=5
# want head = 1
# want tail = 1
# want rest = 1
# want steps = 1
dynamic dim S = 3
output head = sum(iota(S)[:4] + 1) == minimum(S, 4) * (minimum(S, 4) + 1) // 2
output tail = size(iota(S)[-4:], 0) == minimum(S, 4)
output rest = size(iota(S)[4:], 0) + size(iota(S)[:-4], 0) == 2 * maximum(S - 4, 0)
output steps = sum(iota(S)[1:] - iota(S)[:-1]) == maximum(S - 1, 0)
