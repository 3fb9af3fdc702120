input table: f32[5, 8]
input ids: i32[3] ~ uniform(5, 6)
output y = take(table, ids)  # fails: index
