# Forecast verification: a correlation of anomalies over the globe, weighted by latitude.
input forecast, truth: f32[10, 721, 1440]
input climate: f32[721, 1440]
input latitude: f32[721, 1] ~ uniform(-1.57, 1.57)
f = forecast - climate
t = truth - climate
def total(x, latitude) = sum(cos(latitude) * x, axis=[1, 2])
output skill = total(f * t, latitude) / sqrt(total(f * f, latitude) * total(t * t, latitude))
