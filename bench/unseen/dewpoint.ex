# Meteorology: the dew point and the equivalent potential temperature, by Bolton's formulas.
input pressure: f64[2000000] ~ uniform(500, 1000)
input kelvin: f64[2000000] ~ uniform(260, 305)
input humidity: f64[2000000] ~ uniform(0.1, 1)
vapour = humidity * 6.112 * exp(17.67 * (kelvin - 273.15) / (kelvin - 29.65))
excess = log(vapour / 6.112)
output dew = 273.15 + 243.5 * excess / (17.67 - excess)
mixing = 0.622 * vapour / (pressure - vapour)
lifted = 56 + 1 / (1 / (dew - 56) + log(kelvin / dew) / 800)
dry = kelvin * (1000 / (pressure - vapour)) ** 0.2854
output theta = dry * exp(mixing * (1 + 0.448 * mixing) * (3036 / lifted - 1.78))
