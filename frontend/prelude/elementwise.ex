# Elementwise.

def abs(x) = ...
def sign(x) = ...
def floor(x) = ...
def ceil(x) = ...
def round(x) = ...
def trunc(x) = ...
def sqrt(x) = ...
def rsqrt(x) = ...
def exp(x) = ...
def exp2(x) = ...
def expm1(x) = ...
def log(x) = ...
def log2(x) = ...
def log10(x) = ...
def log1p(x) = ...
def sin(x) = ...
def cos(x) = ...
def tan(x) = ...
def sinh(x) = ...
def cosh(x) = ...
def tanh(x) = ...
def erf(x) = ...
def erfc(x) = ...
def sigmoid(x) = ...
def isnan(x) = ...
def isinf(x) = ...
def maximum(a, b) = ...
def minimum(a, b) = ...
def atan2(y, x) = ...
def copysign(a, b) = ...
def where(c, a, b) = ...
def _pow(a, b) = ...
def _fmod(a, b) = ...
def _fma(a, b, c) = ...
def _quotient(a, b) = ...
def _normal_cdf(x) = ...
def _exp_nonpositive(x) = ...

def reciprocal(x) = 1 / x
def square(x) = _promoted(x, 1) * _promoted(x, 1)

def clamp(x, min=None, max=None) {
  require _given(min) | _given(max), "give min, max or both"
  if _given(min) { x = maximum(x, min) }
  if _given(max) { x = minimum(x, max) }
  return x
}

def pow(a, b) {
  if _is(a, "tensor") & _is(b, "number") {
    a = _promoted(a, b)
    require _is(a, "float") | ~(b < 0), "an integer has no negative powers; cast it, as in f32(x)"
    if b == 1 { return a }
    if b == 2 { return a * a }
    if b == 3 { return a * a * a }
    if b == 4 { return square(a * a) }
    if b == -1 { return 1 / a }
    if b == -2 { return square(1 / a) }
    # Unlike a root, a power ignores the sign of -0 and of -inf.
    if b == 0.5 { return where(a == -inf, inf, sqrt(a + 0)) }
    if b == -0.5 { return where(a == -inf, 0, rsqrt(a + 0)) }
  }
  return _pow(a, b)
}

# C's remainder, with the dividend's sign.
def fmod(a, b) {
  if _is(a + b, "float") { return _fmod(a, b) }
  rest = a % b
  return where((rest != 0) & ((rest ^ a) < 0), rest - b, rest)
}

def isfinite(x) = abs(_real(x)) < inf

# The largest finite value of a float's dtype, which is told by what overflows it.
def _largest(x) {
  if isinf(_promoted(1e5, x)) { return 65504.0 }
  if isinf(_promoted(3.4e38, x)) { return 3.3895313892515355e38 }
  if isinf(_promoted(1e39, x)) { return 3.4028234663852886e38 }
  return 1.7976931348623157e308
}

def nan_to_num(x) {
  if ~_is(x, "float") { return _promoted(x, false) }
  return where(isnan(x), 0, clamp(x, -_largest(x), _largest(x)))
}

# `x`, in the type that the float `model` is computed in.
def _computed_as(x, model) = _wide(where(true, x, model))

def hypot(a, b) {
  model = _real(a + b)
  a, b = abs(_computed_as(a, model)), abs(_computed_as(b, model))
  # The squares themselves could overflow or underflow.
  long = maximum(a, b)
  ratio = where(long == 0, 0, minimum(a, b) / long)
  return _like(where(isinf(a) | isinf(b), inf, long * sqrt(_fma(ratio, ratio, 1))), model)
}

def logaddexp(a, b) {
  model = _real(a + b)
  a, b = _computed_as(a, model), _computed_as(b, model)
  gap = where(a == b, 0, abs(a - b))  # Equal infinities have no difference.
  return _like(maximum(a, b) + log1p(exp(-gap)), model)
}

# From the nearer end, so that both are met exactly, and in halves, since b - a could overflow.
def lerp(a, b, weight) {
  model = _real(a + b + weight)
  a, b, weight = _computed_as(a, model), _computed_as(b, model), _computed_as(weight, model)
  half = b * 0.5 - a * 0.5
  near_a = abs(weight) < 0.5
  share = where(near_a, weight, weight - 1)
  return _like(_fma(share, half, _fma(share, half, where(near_a, a, b))), model)
}

# Inverse functions.

def _other_leg(x) = sqrt(_fma(-x, x, 1))
def atan(x) = atan2(_real(x), 1)
def asin(x) = atan2(_real(x), _other_leg(_real(x)))
def acos(x) = atan2(_other_leg(_real(x)), _real(x))

# log(1 + excess), or log(2 x) where x is so large that they are equal, and its square may overflow.
def _log_of_sum(x, excess) {
  large = x > 1e9
  logarithm = log1p(where(large, x - 1, excess))
  return where(large, logarithm + log(2), logarithm)
}

def asinh(x) {
  x = _real(x)
  a = abs(_wide(x))
  return _like(copysign(_log_of_sum(a, _fma(a, a / (1 + sqrt(_fma(a, a, 1))), a)), x), x)
}

def acosh(x) {
  x = _real(x)
  above = maximum(_wide(x), 0) - 1
  return _like(_log_of_sum(_wide(x), above + sqrt(_fma(above, above, 2 * above))), x)
}

def atanh(x) {
  x = _real(x)
  a = abs(_wide(x))
  return _like(copysign(0.5 * log1p(2 * (a / (1 - a))), x), x)
}

# Activations.

def relu(x) = maximum(x, 0)
def relu6(x) = clamp(x, 0, 6)
def silu(x) = x * sigmoid(x)
def gelu(x) = x * _normal_cdf(x)
def leaky_relu(x, slope=0.01) = where(x > 0, x, _real(x) * slope)
def elu(x, alpha=1) = where(x > 0, x, expm1(x) * alpha)
def selu(x) = elu(x, 1.6732632423543772) * 1.0507009873554805
def hardsigmoid(x) = clamp(_real(x) + 3, 0, 6) * (1 / 6)
def hardswish(x) = x * hardsigmoid(x)

# (1 + tanh(u)) / 2 is sigmoid(2 u), which does not cancel where u is negative.
def gelu_tanh(x) {
  x = _real(x)
  scale = 2 * sqrt(2 / pi)
  return x * sigmoid(x * _fma(x * x, 0.044715 * scale, scale))
}

def softplus(x) {
  x = _real(x)
  return _like(relu(x) + log1p(exp(-abs(_wide(x)))), x)
}

def logsigmoid(x) = 0 - softplus(-_real(x))

# tanh(log(1 + e)) is n / (n + 2), which past 20 is 1 even in f64.
def mish(x) {
  x = _real(x)
  e = exp(minimum(_wide(x), 20))
  n = e * (e + 2)
  return _like(x * _quotient(n, n + 2), x)
}
