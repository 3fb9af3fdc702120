# A Gaussian naive Bayes classifier's log-probabilities: 13 features and 7 classes.
input x: f64[400000, 13]
input centre: f64[7, 13]
input variance: f64[7, 13] ~ uniform(0.5, 2)
input log_prior: f64[7]
distance = sum(square(x[:, None] - centre) / variance, axis=-1)
joint = log_prior - 0.5 * sum(log(6.283185307179586 * variance), axis=-1) - 0.5 * distance
output y = joint - logsumexp(joint, axis=-1, keepdims=true)
