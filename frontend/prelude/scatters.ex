# Scatters.

def put(x, index, values, axis=0, add=false) = ...
def put_along(x, index, values, axis=-1, add=false) = ...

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
