# A recurrent language model mixes each token with the one before, in three proportions.
input x: bf16[8, 1024, 2048]
input mix: bf16[3, 2048] ~ uniform(0, 1)
change = pad(x[:, :-1], 1, 0, 1) - x
output receptance = x + change * mix[0]
output key = x + change * mix[1]
output value = x + change * mix[2]
