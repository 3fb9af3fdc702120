# Threads past the last column repeat it, and must neither write nor report a bad index.
# sizes: H=40 W=37; H=9 W=3; H=130 W=70
dim H = 64
dim W = 4099
input x: f32[H, W]
input table: f32[11]
input ids: i32[H, W] ~ uniform(0, 11)
output y = softmax(x + take(table, ids), 0)
