# Adafactor: second moments kept for each row and each column.
input weight, gradient: f32[4096, 2816]
input rows: f32[4096, 1] ~ uniform(0.5, 1.5)
input columns: f32[1, 2816] ~ uniform(0.5, 1.5)
squared = gradient * gradient + 1e-30
output new_rows = 0.8 * rows + 0.2 * mean(squared, axis=1, keepdims=true)
output new_columns = 0.8 * columns + 0.2 * mean(squared, axis=0, keepdims=true)
step = gradient * rsqrt(new_rows / mean(new_rows)) * rsqrt(new_columns)
output new_weight = weight - 0.01 * step
