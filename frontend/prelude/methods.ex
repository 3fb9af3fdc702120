# Attributes and methods, which PyTorch's tensors and NumPy's arrays share. Where the two disagree,
# the arguments must show whose is meant.

def attribute.shape(x) = _shape(x)
def attribute.ndim(x) = _rank(x)
def attribute.size(x) = _count(x, None)
def attribute.dtype(x) = _dtype(x)
def attribute.device(x) = None
def attribute.T(x) = np.transpose(x)
def attribute.mT(x) = transpose(x)

def _result(results, i) {
  require _is(results, "list"), (
    "{} is one tensor, not values and indices; drop the attribute"
  ), results
  return results[i]
}

def attribute.values(results) = _result(results, 0)
def attribute.indices(results) = _result(results, 1)

def Tensor.dim(x) = _rank(x)

def Tensor.size(x, axis=None) {
  if _given(axis) { return size(x, axis) }
  return _shape(x)
}

# Casts. A dtype's name, as in x.float(), is a method already.

def _cast_if_given(x, type) {
  if _given(type) { return _cast(x, type) }
  return x
}

# The target is a dtype, a tensor that has it, or a device, which is None.
def Tensor.to(x, target=None, dtype=None, *, device=None, non_blocking=false) {
  if _is(target, "tensor") { target = _dtype(target) }
  return _cast_if_given(_cast_if_given(x, target), dtype)
}

def Tensor.type(x, dtype) = _cast(x, dtype)
def Tensor.astype(x, dtype) = _cast(x, dtype)
def Tensor.type_as(x, other) = _cast(x, _dtype(other))

# Shapes.

def Tensor.contiguous(x) = x
def Tensor.copy(x) = x
def Tensor.reshape(x, *shape) = reshape(x, shape)
def Tensor.reshape_as(x, other) = reshape(x, _shape(other))
def Tensor.view_as(x, other) = reshape(x, _shape(other))
def Tensor.expand(x, *shape) = broadcast(x, shape)
def Tensor.expand_as(x, other) = broadcast(x, _shape(other))
def Tensor.permute(x, *axes) = permute(x, axes)
def Tensor.flip(x, *axis) = flip(x, axis)
def Tensor.tile(x, *dims) = torch.tile(x, dims)
def Tensor.take(x, index, axis=None) = np.take(x, index, axis)
def Tensor.where(x, condition, other) = _choice(condition, x, other)

def Tensor.view(x, *shape) {
  if _length(shape) == 1 {
    require ~_is(shape[0], "dtype"), "to reinterpret the bits, write bitcast(x, {})", shape[0]
  }
  return reshape(x, shape)
}

# Two axes are swapped, as in PyTorch. Any other number is NumPy's permutation.
def Tensor.transpose(x, *axes, dim0=None, dim1=None) {
  if _given(dim0) | _given(dim1) { axes = axes + [dim0, dim1] }
  if _length(axes) == 2 { return transpose(x, *axes) }
  if _length(axes) == 0 { return np.transpose(x) }
  return permute(x, axes)
}

def Tensor.repeat(x, *counts, axis=None) {
  if _given(axis) { return repeat_interleave(x, *counts, axis=axis) }
  may_be_numpys = _length(counts) == 1
  if _length(counts) == 2 {
    may_be_numpys = _rank(x) > 2
    if _is(counts[1], "integer") { may_be_numpys = counts[1] < _rank(x) }
  }
  require ~may_be_numpys, (
    "NumPy and PyTorch differ: write x.tile({}) for PyTorch's, or np.repeat(x, ...) for NumPy's"
  ), counts
  require _length(counts) >= _rank(x), "give a count for each axis of {}, not {}", x, counts
  return torch.tile(x, counts)
}

def Tensor.new_zeros(x, *shape, dtype=None) = _filled(shape, 0, _either(dtype, _dtype(x)))
def Tensor.new_ones(x, *shape, dtype=None) = _filled(shape, 1, _either(dtype, _dtype(x)))

# Reductions. The keywords `dim`, `keepdim` and `unbiased` are PyTorch's alone.

# Whether a call of max or min is PyTorch's, which gives indices too.
def _is_pytorchs_extreme(name, b, keepdim, dim, axis, keepdims) {
  if _given(dim) | _given(keepdim) { return true }
  require ~_is(b, "integer"), (
    "NumPy and PyTorch differ: write x.{}(axis={}) for values, or x.{}(dim={}) for indices too"
  ), name, b, name, b
  require ~(_given(axis) & _subscripted()), (
    "NumPy and PyTorch differ: write x.a{}({}) for the values, and subscript that only for a row"
  ), name, axis
  return false
}

def _one_of(a, b, c) {
  require _given(a) + _given(b) + _given(c) <= 1, "an argument is given twice, under two names"
  return _either(a, _either(b, c))
}

def Tensor.max(x, b=None, keepdim=None, *, dim=None, axis=None, keepdims=None) {
  keeps = _either(_one_of(keepdim, keepdims, None), false)
  if _is_pytorchs_extreme("max", b, keepdim, dim, axis, keepdims) {
    return torch.max(x, _one_of(b, dim, axis), keeps)
  }
  return max(x, b, keeps, axis)
}

def Tensor.min(x, b=None, keepdim=None, *, dim=None, axis=None, keepdims=None) {
  keeps = _either(_one_of(keepdim, keepdims, None), false)
  if _is_pytorchs_extreme("min", b, keepdim, dim, axis, keepdims) {
    return torch.min(x, _one_of(b, dim, axis), keeps)
  }
  return min(x, b, keeps, axis)
}

def Tensor.var(
  x, axis=None, unbiased=None, keepdim=None, *, dim=None, keepdims=None, correction=None, ddof=None
) {
  correction = _one_of(unbiased, correction, ddof)
  require _given(correction) | _given(dim) | _given(keepdim), (
    "NumPy and PyTorch differ: state correction=1 for PyTorch's default or correction=0 for NumPy's"
  )
  keeps = _either(_one_of(keepdim, keepdims, None), false)
  return torch.var(x, _one_of(axis, dim, None), keepdims=keeps, correction=correction)
}

def Tensor.std(
  x, axis=None, unbiased=None, keepdim=None, *, dim=None, keepdims=None, correction=None, ddof=None
) = _norm_root(
  x.var(axis, unbiased, keepdim, dim=dim, keepdims=keepdims, correction=correction, ddof=ddof)
)
