# Click prediction: the pairwise interactions of 26 embedded fields.
input table: f32[200000, 16]
input field: i32[32768, 26] ~ uniform(0, 200000)
e = table[field]
total = sum(e, axis=1)
output click = sigmoid(0.05 * sum(total * total - sum(e * e, axis=1), axis=-1))
