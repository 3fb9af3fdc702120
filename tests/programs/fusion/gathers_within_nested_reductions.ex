# The check of each index runs in the inner loop, but the outer sum takes each of its terms once.
# sizes: R=300 N=250 K=16; R=5 N=37 K=10; R=70 N=3 K=40
dim R = 3000
dim N = 250
dim K = 16
input table: f32[1000]
input ids: i32[R, N, K] ~ uniform(0, 1000)
output y = sum(max(take(table, ids), axis=2), axis=1)
