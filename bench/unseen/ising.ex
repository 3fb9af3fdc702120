# The Ising model: a Metropolis update of the black squares of a periodic lattice.
input up: bool[4000, 4000]
input chance: f32[4000, 4000] ~ uniform(0, 1)
s = 2 * i8(up) - 1
around = roll(s, 1, 0) + roll(s, -1, 0) + roll(s, 1, 1) + roll(s, -1, 1)
black = (iota(4000)[:, None] + iota(4000)) % 2 == 0
output spins = where(black & (chance < exp(-0.88 * f32(s * around))), -s, s)
