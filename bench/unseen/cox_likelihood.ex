# Survival analysis: the partial likelihood of subjects sorted by time, for many models at once.
input risk: f64[200, 20000]
input event: bool[20000]
output loss = -sum((risk - log(cumsum(exp(risk), -1))) * f64(event), axis=-1)
