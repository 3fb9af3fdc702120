# given ids = 2, -1, 5, 0
input table: f32[5, 3]
input ids: i32[2, 2]
output rows = take(table, ids, fill=0)
output picked = take_along(table[:2], ids, fill=-1.5)
