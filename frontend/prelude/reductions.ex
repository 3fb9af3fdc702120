# Reductions.

def sum(x, axis=None, keepdims=false) = ...
def prod(x, axis=None, keepdims=false) = ...
def any(x, axis=None, keepdims=false) = ...
def all(x, axis=None, keepdims=false) = ...
def argmax(x, axis=None, keepdims=false) = ...
def argmin(x, axis=None, keepdims=false) = ...
def _max(x, axis, keepdims) = ...
def _min(x, axis, keepdims) = ...
def _centre(x, axis, keepdims) = ...  # The mean, but exact for a constant row.
def _peak(x, axis) = ...  # The max, keeping its axes. It is -inf where there are no elements.
def _squeeze(x, axis, keepdims) = ...

# The result of reducing x, or its gradient, with the reduced axes kept.
def _kept(reduced, x, axis) {
  shape, axes = _shape(x), _axes(x, axis)
  for i in range(_length(axes)) { shape = _replaced(shape, axes[i], [1]) }
  return reshape(reduced, shape)
}

def sum.x(dy, x, axis) = _kept(dy, x, axis)
def _max.x(dy, x, axis, result) = _shared_by_ties(dy, x, axis, result)
def _min.x(dy, x, axis, result) = _shared_by_ties(dy, x, axis, result)
def _centre.x(dy, x, axis) = _kept(dy, x, axis) / _count(x, axis)
def _peak.x() = None  # It only keeps exponentials in range, and cancels.
def _squeeze.x(dy, x) = reshape(dy, _shape(x))

# The products of the terms before and after each, since a term may be 0.
def prod.x(dy, x, axis) {
  dy, axes, x = _kept(dy, x, axis), _axes(x, axis), _wide(x)
  for i in range(_length(axes)) {
    dy = dy * _product_before(x, axes[i], false) * _product_before(x, axes[i], true)
    x = prod(x, axes[i], true)
  }
  return dy
}

def _shared_by_ties(dy, x, axis, extreme) {
  ties = (x == _kept(extreme, x, axis)) | isnan(x)
  return where(ties, _kept(dy, x, axis) / sum(_cast(ties, _dtype(_wide(x))), axis, true), 0)
}

# Whether the second argument of max or min is a value to compare with, or axes to reduce.
def _compares(name, x, b, keepdims, axis) {
  if ~_given(b) { return false }
  require ~_given(axis), "give a second value or axis=, not both"
  require ~(_is(x, "tensor") & _is(b, "integer")), (
    "{}(x, {}) is ambiguous: write {}imum(x, {}) to compare, or {}(x, axis={}) to reduce"
  ), name, b, name, b, name, b
  require _is(b, "list") | _same(keepdims, false), "compare two values, or reduce one with axis="
  return ~_is(b, "list")
}

def max(x, b=None, keepdims=false, axis=None) {
  if _compares("max", x, b, keepdims, axis) { return maximum(x, b) }
  if _given(b) { axis = b }
  return _max(x, axis, keepdims)
}

def min(x, b=None, keepdims=false, axis=None) {
  if _compares("min", x, b, keepdims, axis) { return minimum(x, b) }
  if _given(b) { axis = b }
  return _min(x, axis, keepdims)
}

def amax(x, axis=None, keepdims=false) = _max(x, axis, keepdims)
def amin(x, axis=None, keepdims=false) = _min(x, axis, keepdims)

def mean(x, axis=None, keepdims=false) = sum(_real(x), axis, keepdims) / _count(x, axis)

def centre(x, axis=None, keepdims=false) = _centre(_real(x), axis, keepdims)

def var(x, axis=None, keepdims=false, correction=None, dim=None) {
  if _given(dim) {
    require ~_given(axis), "give axis= or dim=, not both"
    require _given(correction), (
      "with dim=, state correction=1 for PyTorch's default or correction=0 for NumPy's"
    )
    axis = dim
  }
  n = _count(x, axis)
  if _given(correction) & ~_same(correction, 0) { n = maximum(n - correction, 0) }
  return _like(_squared_deviations(_real(x), axis, keepdims) / n, _real(x))
}

def _squared_deviations(x, axis, keepdims) {
  d = x - _centre(x, axis, true)
  return sum(d * d, axis, keepdims)
}

def _squared_deviations.x(dy, x, axis) = 2 * _kept(dy, x, axis) * (x - _centre(x, axis, true))

# The root of a sum of squares. As in PyTorch, its gradient at 0 is 0.
def _norm_root(x) = sqrt(x)
def _norm_root.x(dy, result) = where(result == 0, 0, dy / (2 * result))

def std(x, axis=None, keepdims=false, correction=None, dim=None) = (
  _norm_root(var(x, axis, keepdims, correction, dim))
)

def _log_sum(shifted, axis) = log(sum(_exp_nonpositive(_wide(shifted)), axis, true))

def logsumexp(x, axis=None, keepdims=false) {
  x = _real(x)
  m = _peak(x, axis)
  return _squeeze(_like(where(isinf(m), m, m + _log_sum(x - m, axis)), x), axis, keepdims)
}

def logsumexp.x(dy, x, axis) = _kept(dy, x, axis) * softmax(_wide(x), axis)
