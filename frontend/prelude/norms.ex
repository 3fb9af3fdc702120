# Norms.

def softmax(x, axis=-1) {
  x = _real(x)
  e = _exp_nonpositive(x - _peak(x, axis))
  return e * (1 / sum(e, axis, true))
}

def softmax.x(dy, result, axis) = result * (dy - sum(dy * result, axis, true))

def log_softmax(x, axis=-1) {
  x = _real(x)
  shifted = x - _peak(x, axis)
  return _like(shifted - _log_sum(shifted, axis), x)
}

def log_softmax.x(dy, x, axis) = dy - softmax(_wide(x), axis) * sum(dy, axis, true)

def cross_entropy(logits, target, ignore_index=-100) {
  require _rank(logits) > 0, "the logits need an axis of classes"
  logits = _real(logits)
  m = _peak(logits, -1)
  rows = _shape(_squeeze(m, -1, false))
  require ~_is(target, "float"), "the target must hold class numbers, but it is {}", target
  require _same(_shape(target), rows), (
    "the target must have shape {}, one class for each row of the logits, but it is {}"
  ), rows, target
  target = _wide(target)[..., None]
  ignored = target == ignore_index
  picked = take_along(logits, where(ignored, 0, target))
  loss = where(ignored, 0, _log_sum(logits - m, -1) - (picked - m))
  return _squeeze(_like(loss, logits), -1, false)
}

def cross_entropy.logits(dy, logits, target, ignore_index) {
  target = _wide(target)[..., None]
  ignored = target == ignore_index
  dy = where(ignored, 0, dy[..., None])
  classes = iota(size(logits, -1))
  # Taking the class reports one that is out of range, even if the loss itself is not wanted.
  is_target = classes == take(classes, where(ignored, 0, target))
  share = softmax(_wide(logits))
  return where(is_target, share - 1, share) * dy
}

def _parameter(name, value, x, axis) {
  require ~_is(value, "list"), (
    "the {} is the list {}; for PyTorch's order, put F. first"
  ), name, value
  require _same(_shape(value), [size(x, axis)]), (
    "the {} must have shape [{}], to match axis {} of {}, but it is {}"
  ), name, size(x, axis), axis, x, value
  return _along(value, x, axis)
}

def _affine(y, weight, bias, x, axis) {
  if _given(weight) { weight = _parameter("weight", weight, x, axis) }
  if _given(bias) { bias = _parameter("bias", bias, x, axis) }
  if _given(weight) & _given(bias) { return _like(_fma(y, weight, bias), x) }
  if _given(weight) { y = y * weight }
  if _given(bias) { y = y + bias }
  return _like(y, x)
}

def _inverse_rms(x, eps) = rsqrt(mean(_wide(x * x), -1, true) + eps)
def _unit_rms(x, eps) = x * _inverse_rms(x, eps)
def _standardised(x, eps) = _unit_rms(x - _centre(x, -1, true), eps)

# The sum of products does not wait for the scale, so the two share a pass.
def _unit_rms.x(dy, x, eps) {
  scale = _inverse_rms(x, eps)
  return scale * (dy - x * (mean(dy * x, -1, true) * scale * scale))
}

def _standardised.x(dy, x, eps) {
  x = x - _centre(x, -1, true)
  scale = _inverse_rms(x, eps)
  return scale * (dy - mean(dy, -1, true) - x * (mean(dy * x, -1, true) * scale * scale))
}

def rmsnorm(x, weight=None, eps=1e-6) = (
  _affine(_unit_rms(_real(x), eps), weight, None, _real(x), -1)
)

def layernorm(x, weight=None, bias=None, eps=1e-5) = (
  _affine(_standardised(_real(x), eps), weight, bias, _real(x), -1)
)

def groupnorm(x, groups, weight=None, bias=None, eps=1e-5) {
  require _rank(x) >= 2, "x needs a batch axis and a channel axis, but it is {}", x
  require _is(groups, "integer"), "groups must be an integer known at compile time, not {}", groups
  require groups > 0, "groups must be positive, not {}", groups
  channels = size(x, 1)
  if _is(channels, "number") {
    require channels % groups == 0, "{} channels do not divide into {} groups", channels, groups
  }
  x = _real(x)
  grouped = reshape(x, [size(x, 0), groups, channels // groups * _count_from(x, 2)])
  return _affine(reshape(_standardised(grouped, eps), _shape(x)), weight, bias, x, 1)
}
