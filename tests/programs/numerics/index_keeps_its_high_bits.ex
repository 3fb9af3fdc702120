# given ids = 1, 4294967297
input table: f32[5]
input ids: i64[2]
output y = take(table, ids, fill=7)
