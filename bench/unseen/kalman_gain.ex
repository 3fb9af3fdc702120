# A batch of Kalman updates, each with four states and one measurement.
input covariance: f64[400000, 4, 4] ~ uniform(0, 1)
input sensor, state: f64[400000, 4] ~ uniform(0, 1)
input measured: f64[400000, 1]
projected = sum(covariance * sensor[:, None], axis=-1)
gain = projected / (sum(sensor * projected, axis=-1, keepdims=true) + 0.5)
output estimate = state + gain * (measured - sum(sensor * state, axis=-1, keepdims=true))
output updated = covariance - gain[:, :, None] * projected[:, None]
