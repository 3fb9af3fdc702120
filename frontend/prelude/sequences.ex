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
