# Risk: daily log returns, over their exponentially weighted volatility.
input price: f64[2521, 2000] ~ uniform(90, 110)
input decay: f64[2520, 1] ~ uniform(0.93, 0.95)
returns = log(price[1:] / price[:-1])
variance = linear_scan(decay, (1 - decay) * returns * returns, axis=0)
output score = returns / sqrt(variance + 1e-6)
