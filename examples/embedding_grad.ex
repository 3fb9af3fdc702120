# Rows added into a table, many to the same place, with the same bits on every run.
dim N = 32768
dim V = 8192
dim D = 768

input token: i64[N] ~ uniform(0, V)
input dy: f32[N, D]

output dtable = put(zeros([V, D]), token, dy, add=true)
