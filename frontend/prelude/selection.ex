# Selection.

def topk(x, k, axis=-1) = ...
def topk.x(dy, x, axis, result) = put_along(zeros_like(x), result[1], dy[0], axis, add=true)

# Results that are in order also serve a caller who needs no order.
def torch.topk(x, k, axis=-1, largest=true, sorted=true) {
  require largest, "for the smallest, negate the values of topk(-x, k), or use ~ on integers"
  return topk(x, k, axis)
}
