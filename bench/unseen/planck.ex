# Radiative transfer: a black body's radiance at 40 wavelengths, through a band's response.
input kelvin: f64[200000, 1] ~ uniform(200, 320)
input microns: f64[40] ~ uniform(4, 15)
input response: f64[40] ~ uniform(0, 1)
fifth = square(square(microns)) * microns
output radiance = sum(response * 1.191e8 / (fifth * (exp(14388 / (microns * kelvin)) - 1)), axis=-1)
