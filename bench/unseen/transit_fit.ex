# Astronomy: the misfit of a sinusoid to a light curve, at each trial frequency.
input time: f64[1500] ~ uniform(0, 90)
input flux: f64[1500]
input frequency: f64[4000, 1] ~ uniform(0.1, 10)
phase = 6.2832 * frequency * time
c = sum(flux * cos(phase), axis=-1)
s = sum(flux * sin(phase), axis=-1)
output power = c * c / sum(cos(phase) * cos(phase), axis=-1) + s * s / sum(sin(phase) * sin(phase), axis=-1)
