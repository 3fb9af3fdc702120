# Scatters.

def put(x, index, values, axis=0, add=false) = ...
def put_along(x, index, values, axis=-1, add=false) = ...

def put.x(dy, index, axis, add) {
  if add { return dy }
  return put(dy, index, 0, axis)
}

def put_along.x(dy, index, axis, add) {
  if add { return dy }
  return put_along(dy, index, 0, axis)
}

# A value that a later one replaces has no gradient.
def put.values(dy, x, index, axis, add) {
  taken = take(dy, index, axis=axis)
  if add | _same(_count(index, None), 1) { return taken }
  order = reshape(iota(_count(index, None)), _shape(index))
  stays = take(put(_filled(size(x, axis), 0, i64), index, order), index) == order
  return where(_beside(stays, x, axis), taken, 0)
}

def put_along.values(dy, x, index, axis, add) {
  taken = take_along(dy, index, axis)
  if add | _same(size(index, axis), 1) { return taken }
  order = _along(iota(size(index, axis)), index, axis)
  last = put_along(_filled(_shape(x), 0, i64), index, order, axis)
  return where(take_along(last, index, axis) == order, taken, 0)
}

# PyTorch's source may be larger than the index.
def _cropped_to(src, index) {
  if ~_is(src, "tensor") { return src }
  for i in range(_rank(src)) { src = _part(src, i, 0, size(index, i)) }
  return src
}

def torch.scatter(x, axis, index, src=None, *, value=None) = (
  put_along(x, index, _cropped_to(_either(src, value), index), axis)
)

def torch.scatter_add(x, axis, index, src) = put_along(x, index, _cropped_to(src, index), axis, add=true)
def torch.index_copy(x, axis, index, source) = put(x, flatten(index), source, axis)
def torch.index_add(x, axis, index, source) = put(x, flatten(index), source, axis, add=true)

def torch.put(x, index, source, accumulate=false) {
  return reshape(put(flatten(x), flatten(index), flatten(source), add=accumulate), _shape(x))
}

def np.put(x, *rest) {
  require false, "np.put changes its argument; write x = put(x, index, values, axis)"
  return x
}
