# A byte may go from its load to a store, a reduction or an index with no arithmetic on the way.
# sizes: A=7 B=9; A=64 B=128; A=3 B=1029
dim A = 7
dim B = 9
input a, b, c, d, e, f, g, h: u8[A, B]
input table: u8[100]
output a
output wide, signed, long, real, flag = i32(b), i8(b), i64(b), bf16(b), bool(b)
output turned = transpose(c)
output joined = concat([d, e], axis=1)
output picked, top, at = where(f > 9, f, g), max(g, axis=0), argmax(g, axis=1)
output looked_up = take(table, h)
