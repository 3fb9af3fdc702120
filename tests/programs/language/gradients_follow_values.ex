# A gradient belongs to the value that a name held, even where another value equals it.
# given x = 1, 2, 3
# given dy = 2
# want d_first = 4, 16, 36
# want d_view = 1, 2, 3
# want d_detached = 2, 4, 6
# want d_unused = 0
# want d_lists = 3, 5, 7
# want d_through_def = 6, 24, 54
# want curvature = 12, 24, 36
# want d_last_put = 0, 0, 2
input x, dy, unused: f32[3]
def cubed(v) {
  power = v
  for i in range(2) { power = power * v }
  return power
}
first, second = 2 * x, 2 * x
output d_first = grad(sum(first * second * second), first)
view = reshape(x, [-1])
output d_view = grad(sum(view * x), view)
both = [x, unused]
output d_detached, d_unused = grad(x * detach(both)[0], both, dy)
output d_lists = grad([sum(x), x * x / 2], x, [None, dy])
output d_through_def = grad(cubed(x), x, dy)
output curvature = grad(sum(d_through_def), x)
output d_last_put = grad(put(zeros([1]), iota(3) * 0, x), x, dy[:1])
