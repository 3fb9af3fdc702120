# Scans and windows.

def _cumsum(x, axis, reverse) = ...
def _cumprod(x, axis, reverse) = ...
def _cummax(x, axis, reverse) = ...
def _cummin(x, axis, reverse) = ...
def _logcumsumexp(x, axis, reverse) = ...  # For terms below +inf.
def _linear_scan(a, b, axis, reverse) = ...

def cumsum(x, axis=-1, reverse=false) = _cumsum(x, axis, reverse)
def cumprod(x, axis=-1, reverse=false) = _cumprod(x, axis, reverse)
def cummax(x, axis=-1, reverse=false) = _cummax(x, axis, reverse)
def cummin(x, axis=-1, reverse=false) = _cummin(x, axis, reverse)

def logcumsumexp(x, axis=-1, reverse=false) {
  x = _real(x)
  top = _cummax(x, axis, reverse)
  return where(top == inf, top, _logcumsumexp(x, axis, reverse))
}

def linear_scan(a, b, axis=-1, reverse=false) = _linear_scan(a, _real(_promoted(b, a)), axis, reverse)

def windows(x, size, axis=-1, step=1) = ...

# Where PyTorch and NumPy differ.

# Without an axis, NumPy scans the flattened array.
def _flat_unless(x, axis) {
  if _given(axis) { return x }
  return flatten(x)
}

def np.cumsum(x, axis=None) = cumsum(_flat_unless(x, axis), _either(axis, 0))
def np.cumprod(x, axis=None) = cumprod(_flat_unless(x, axis), _either(axis, 0))

def torch.cumsum(x, axis=None, reverse=false, *, dtype=None) = (
  _cast_if_given(cumsum(_flat_unless(_cast_if_given(x, dtype), axis), _either(axis, 0), reverse), dtype)
)

def torch.cumprod(x, axis=None, reverse=false, *, dtype=None) = (
  _cast_if_given(cumprod(_flat_unless(_cast_if_given(x, dtype), axis), _either(axis, 0), reverse), dtype)
)

# PyTorch also gives indices: each is of the last element so far that is the extreme, or NaN.
def _with_indices(x, extremes, axis) {
  positions = _along(iota(size(x, axis)), x, axis)
  return extremes, cummax(where((x == extremes) | (x != x), positions, 0), axis)
}

def torch.cummax(x, axis) = _with_indices(x, cummax(x, axis), axis)
def torch.cummin(x, axis) = _with_indices(x, cummin(x, axis), axis)

def torch.unfold(x, axis, size, step) = windows(x, size, axis, step)

def F.unfold(x, *settings) {
  require false, "for image patches, write windows(x, size, axis, step) for each axis"
  return x
}
