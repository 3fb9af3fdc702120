# The atmosphere: potential temperature on 37 levels, and the stability between them.
input temperature: f32[37, 721, 480] ~ uniform(200, 300)
input pressure: f32[37, 721, 480] ~ uniform(100, 1000)
input thickness: f32[36, 1, 1] ~ uniform(200, 900)
output theta = temperature * (1000 / pressure) ** 0.286
output stability = 19.62 * (theta[1:] - theta[:-1]) / ((theta[1:] + theta[:-1]) * thickness)
