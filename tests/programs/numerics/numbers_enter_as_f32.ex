# given x = -0.10009765625
# want y = -9.775161743164062e-05
input x: bf16[3]
output y = x + 0.1
