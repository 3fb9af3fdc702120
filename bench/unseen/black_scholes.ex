# European options: the prices of a call and a put.
input spot, strike: f64[3000000] ~ uniform(20, 120)
input years: f64[3000000] ~ uniform(0.1, 3)
def normal_cdf(x) = 0.5 + 0.5 * erf(x * 0.7071067811865476)
spread = 0.3 * sqrt(years)
d = (log(spot / strike) + 0.065 * years) / spread
discounted = strike * exp(-0.02 * years)
output call = spot * normal_cdf(d) - discounted * normal_cdf(d - spread)
output put_price = call - spot + discounted
