# Portfolios: wealth over a year of days, and the Sortino ratio.
input returns: f64[25000, 252] ~ normal(0.0005, 0.01)
output wealth = exp(cumsum(log(1 + returns), axis=-1))
output sortino = mean(returns, -1) / sqrt(mean(square(minimum(returns, 0.0)), -1))
