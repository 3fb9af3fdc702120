# A CPU follows the indices ahead of the sum, which must not take it past their end.
# sizes: B=7 V=300
dim B = 4096
dim L = 50
dynamic dim V = 100000
input table: f32[V + 1, 32]
input word: i64[B, L] ~ uniform(0, V + 1)
input bag: i32[B, L] ~ uniform(0, B)

output pooled = sum(take(table, word), axis=1)
output grouped = put(zeros([B, 32]), bag, take(table, word), add=true)
