# Scans and windows.

def _cumsum(x, axis, reverse) = ...
def _cumprod(x, axis, reverse) = ...
def _cummax(x, axis, reverse) = ...
def _cummin(x, axis, reverse) = ...
def _logcumsumexp(x, axis, reverse) = ...  # For terms below +inf.
def _linear_scan(a, b, axis, reverse) = ...

# For each element, the one that a scan takes just before it.
def _preceding(x, axis, reverse, first) {
  if reverse { return _part(pad(x, 0, 1, axis, first), axis, 1, size(x, axis)) }
  return _part(pad(x, 1, 0, axis, first), axis, 0, size(x, axis))
}

def _product_before(x, axis, reverse) = _cumprod(_preceding(x, axis, reverse, 1), axis, reverse)

# The whole gradient of each state of a scan, where a state changes by `rate` with the one before.
def _carried_back(dy, rate, axis, reverse) {
  if _rank(rate) > 0 { rate = _preceding(_computed_as(rate, dy), axis, reverse == 0, 0) }
  return _linear_scan(rate, dy, axis, reverse == 0)
}

def _cumsum.x(dy, axis, reverse) = _cumsum(dy, axis, reverse == 0)
def _cummax.x(dy, x, axis, reverse, result) = _to_leaders(dy, x, axis, reverse, result)
def _cummin.x(dy, x, axis, reverse, result) = _to_leaders(dy, x, axis, reverse, result)
def _linear_scan.b(dy, a, axis, reverse) = _carried_back(dy, a, axis, reverse)

def _linear_scan.a(dy, a, axis, reverse, result) = (
  _carried_back(dy, a, axis, reverse) * _preceding(_wide(result), axis, reverse, 0)
)

def _cumprod.x(dy, x, axis, reverse) = (
  _carried_back(dy, x, axis, reverse) * _product_before(_wide(x), axis, reverse)
)

# As in PyTorch, the latest of equal extremes leads.
def _to_leaders(dy, x, axis, reverse, extreme) {
  leads = (x == extreme) | isnan(x)
  return where(leads, _carried_back(dy, ~leads, axis, reverse), 0)
}

def _share_of(part, whole) = exp(_wide(part) - where(whole == -inf, 0, whole))

def _logcumsumexp.x(dy, x, axis, reverse, result) {
  rate = _share_of(_preceding(_wide(result), axis, reverse, -inf), result)
  return _carried_back(dy, rate, axis, reverse) * _share_of(x, result)
}

def cumsum(x, axis=-1, reverse=false) = _cumsum(x, axis, reverse)
def cumprod(x, axis=-1, reverse=false) = _cumprod(x, axis, reverse)
def cummax(x, axis=-1, reverse=false) = _cummax(x, axis, reverse)
def cummin(x, axis=-1, reverse=false) = _cummin(x, axis, reverse)

def logcumsumexp(x, axis=-1, reverse=false) {
  x = _real(x)
  top = detach(_cummax(x, axis, reverse))
  return where(top == inf, top, _logcumsumexp(x, axis, reverse))
}

def linear_scan(a, b, axis=-1, reverse=false) = _linear_scan(a, _real(_promoted(b, a)), axis, reverse)

def windows(x, size, axis=-1, step=1) = ...

# Windows overlap in layers. Within one, their pieces lie end to end.
def windows.x(dy, x, size, axis, step) {
  axis, size, step = _axis(axis, _rank(x)), _known(size), _known(step)
  layers = (size + step - 1) // step
  extent, dy = size(x, axis), _summable(_moved(dy, -1, axis + 1))
  are_few = false
  if _is(layers, "integer") { are_few = (layers > 0) & (layers <= 32) }
  if ~are_few { return _untaken(dy, _shape(x), windows(iota(extent), size, 0, step), axis) }
  dy = pad(dy, 0, layers * step - size, axis + 1)
  total = _layer(dy, axis, 0, step, extent)
  for i in range(layers - 1) { total = total + _layer(dy, axis, (i + 1) * step, step, extent) }
  return total
}

def _layer(dy, axis, start, step, extent) = (
  _placed(flatten(_part(dy, axis + 1, start, step), axis, axis + 1), axis, start, extent)
)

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
