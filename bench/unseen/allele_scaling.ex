# Population genetics: genotypes standardised by each variant's frequency, with missing calls at 0.
input genotype: u8[2500, 6000] ~ uniform(0, 4)
is_called = genotype < 3
dose = where(is_called, f32(genotype), 0)
frequency = sum(dose, axis=0) / (2 * sum(f32(is_called), axis=0))
output z = where(is_called, (dose - 2 * frequency) * rsqrt(2 * frequency * (1 - frequency)), 0)
