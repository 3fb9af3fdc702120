# Lanes lie across the columns, and the walk starts from the last row.
# kernels: 1
# traffic: 1.01
# sizes: T=37 E=5; T=300 E=70; T=1 E=33; T=20011 E=3
dim T = 512
dim E = 65536
input reward, value: f32[T, E]
input done: bool[T, E]
output advantage = linear_scan(0.9 * f32(~done), reward - value, axis=0, reverse=true)
output returns = advantage + value
