# given x = 10, 20, 30, 40, 50, 60
# given at = 2, 0, 2, 2
# given each = 1, 1, 0, 2
# given v = 1, 2, 3, 4
# want replaced = 2, 20, 4, 2, 50, 4
# want added = 12, 20, 38, 42, 50, 68
# want blocks = 2, 20, 4, 2, 50, 4
# want one = 10, 20, 30, 7, 7, 7
# want along = 10, 2, 30, 3, 50, 4
# want summed = 10, 23, 30, 43, 50, 64
# want shorter = 10, 22, 30, 40, 50, 60
# want counts = 1, 0, 3
# want none = 10, 20, 30, 40, 50, 60
input x: f32[2, 3]
input at: i64[4]
input each: u8[2, 2]
input v: i32[4]
output replaced, added = put(x, at, v, axis=1), put(x, at, v, axis=-1, add=true)
output blocks = put(x, reshape(at, [2, 2]), reshape(v, [2, 2]), axis=1)
output one = put(x, at[0] - 1, 7)
output along = put_along(x, each, reshape(v, [2, 2]))
output summed = put_along(x, each, reshape(v, [2, 2]), add=true)
output shorter = put_along(x, each[:1], 1, add=true)
output counts = put(i8(zeros([3])), at, 1, add=true)
output none = put(x, at[:0], 0)
