# One after another in its own type, neither sum would ever leave its start. A -0 that nothing is
# added to keeps its sign.
# given big = 16777216, -0.0
# given small = 256, -0.0
# given at = 0
# want wide = 16817216, -0.0
# want narrow = 40192, -0.0
# want rows = 16817216, -0.0
input big: f32[2]
input small: bf16[2]
input at: i32[40000]
output wide = put(pad(big, 0, 8), at, 1, add=true)[:2]
output narrow = put(pad(small, 0, 8), at, 1, add=true)[:2]
output rows = put(broadcast(big[:, None], [2, 16]), at, 1, add=true)[:, 15]
