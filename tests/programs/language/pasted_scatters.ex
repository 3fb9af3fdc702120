# given x = 10, 20, 30, 40, 50, 60
# given at = 2, 0
# given v = 1, 2, 3, 4
# want scattered = 10, 20, 1, 3, 50, 60
# want scatter_added = 10, 20, 31, 43, 50, 60
# want copied = 2, 20, 1, 4, 50, 3
# want index_added = 12, 20, 31, 44, 50, 63
# want flat = 2, 20, 1, 40, 50, 60
input x: f32[2, 3]
input at: i64[2]
input v: f32[2, 2]
output scattered = x.scatter(1, at[:, None], v[:, :1])
output scatter_added = torch.scatter_add(x, dim=1, index=at[:, None], src=v[:, :1])
output copied = x.index_copy(1, at, v)
output index_added = x.index_add(1, at, v)
output flat = x.put(at, v[0])
