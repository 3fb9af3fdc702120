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
  cumsum(_flat_unless(_cast_if_given(x, dtype), axis), _either(axis, 0), reverse)
)

def torch.cumprod(x, axis=None, reverse=false, *, dtype=None) = (
  cumprod(_flat_unless(_cast_if_given(x, dtype), axis), _either(axis, 0), reverse)
)

# PyTorch gives values and indices. A list of one serves .values and [0], and refuses the rest.
def torch.cummax(x, axis) = [cummax(x, axis)]
def torch.cummin(x, axis) = [cummin(x, axis)]

def torch.unfold(x, axis, size, step) = windows(x, size, axis, step)

def F.unfold(x, *settings) {
  require false, "for image patches, write windows(x, size, axis, step) for each axis"
  return x
}
