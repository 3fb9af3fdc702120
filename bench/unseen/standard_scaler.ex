# A table's 30 columns are standardised, and their outliers clipped.
input x: f64[400000, 30]
output y = clamp((x - mean(x, axis=0)) / sqrt(var(x, axis=0)), -3, 3)
