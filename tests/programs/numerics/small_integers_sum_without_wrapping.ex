# A sum is kept in 32 bits only where it cannot pass them.
# given shorts = -32768
# given flags = 1
# want few = -1073741824
# want many = -2293760000
# want count = 70000
# want weighted = 7000000000
input shorts: i16[70000]
input flags: bool[70000]
output few = sum(shorts[:32768])
output many = sum(shorts)
output count = sum(flags)
output weighted = sum(i64(flags) * 100000)
