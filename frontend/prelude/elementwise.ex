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

def abs.x(dy, x) = dy * sign(x)
def sign.x() = None
def floor.x() = None
def ceil.x() = None
def round.x() = None
def trunc.x() = None
def sqrt.x(dy, result) = dy / (2 * result)
def rsqrt.x(dy, result) = -0.5 * dy * result ** 3
def exp.x(dy, result) = dy * result
def exp2.x(dy, result) = dy * result * log(2)
def expm1.x(dy, x) = dy * exp(x)
def log.x(dy, x) = dy / x
def log2.x(dy, x) = dy / (x * log(2))
def log10.x(dy, x) = dy / (x * log(10))
def log1p.x(dy, x) = dy / (x + 1)
def sin.x(dy, x) = dy * cos(x)
def cos.x(dy, x) = dy * -sin(x)
def tan.x(dy, result) = dy * _fma(result, result, 1)
def sinh.x(dy, x) = dy * cosh(x)
def cosh.x(dy, x) = dy * sinh(x)
def tanh.x(dy, result) = dy * _fma(-result, result, 1)
def erf.x(dy, x) = dy * exp(-x * x) * (2 / sqrt(pi))
def erfc.x(dy, x) = dy * exp(-x * x) * (-2 / sqrt(pi))
def sigmoid.x(dy, result) = dy * (1 - result) * result
def maximum.a(dy, a, b) = _share(dy, a == b, a < b)
def maximum.b(dy, a, b) = _share(dy, a == b, b < a)
def minimum.a(dy, a, b) = _share(dy, a == b, b < a)
def minimum.b(dy, a, b) = _share(dy, a == b, a < b)
def atan2.y(dy, y, x) = dy * _over_square_radius(_computed_as(x, dy), _computed_as(y, dy))
def atan2.x(dy, y, x) = -dy * _over_square_radius(_computed_as(y, dy), _computed_as(x, dy))
def copysign.a(dy, a, result) = dy * sign(a) * sign(result)
def copysign.b() = None
def where.a(dy, c) = where(c, dy, 0)
def where.b(dy, c) = where(c, 0, dy)
def _fmod.a(dy) = dy
def _fmod.b(dy, a, b) = -dy * trunc(a / b)
def _fma.a(dy, b) = dy * b
def _fma.b(dy, a) = dy * a
def _fma.c(dy) = dy
def _normal_cdf.x(dy, x) = dy * exp(-0.5 * x * x) * rsqrt(2 * pi)
def _exp_nonpositive.x(dy, result) = dy * result

def _share(dy, ties, loses) = where(loses, 0, where(ties, 0.5 * dy, dy))

def _over_square_radius(a, b) {
  square = _fma(a, a, b * b)
  return where(square == 0, 0, a / square)
}

def reciprocal(x) = 1 / x
def square(x) = _promoted(x, 1) * _promoted(x, 1)
def square.x(dy, x) = dy * (2 * x)

# As in PyTorch, a bound that is a tensor shares a tie, and one that is a number takes it all.
def _at_least(x, bound) = maximum(x, bound)
def _at_most(x, bound) = minimum(x, bound)
def _at_least.x(dy, x, bound) = _unless_bounded(dy, bound, x)
def _at_most.x(dy, x, bound) = _unless_bounded(dy, x, bound)

def _unless_bounded(dy, low, high) {
  if _is(low, "tensor") & _is(high, "tensor") { return _share(dy, low == high, high < low) }
  return where(low < high, dy, 0)
}

# Between two tensors that are equal, no tie is shared.
def _between(x, low, high) = minimum(maximum(x, low), high)
def _between.x(dy, x, low, high) {
  return _share(dy, ((x == low) | (x == high)) & (low < high), (x < low) | (x > high))
}
def _between.low(dy, x, low, high) {
  return where((x < low) & (low <= high), dy, where((x == low) & (low < high), dy * 0.5, 0))
}
def _between.high(dy, x, low, high) {
  return where((x > high) | (low > high), dy, where((x == high) & (low < high), dy * 0.5, 0))
}

def clamp(x, min=None, max=None) {
  require _given(min) | _given(max), "give min, max or both"
  if _is(min, "tensor") & _is(max, "tensor") { return _between(x, min, max) }
  if _given(min) { x = _at_least(x, min) }
  if _given(max) { x = _at_most(x, max) }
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

def pow.a(dy, a, b) {
  if _is(b, "number") {
    if b == 0 { return None }
    if b == 1 { return dy }
    if b < 0 { return dy * (b * pow(a, b) / a) }
    return dy * (b * pow(a, b - 1))
  }
  b = _computed_as(b, dy)
  return where(b == 0, 0, dy * (b * pow(a, b - 1)))
}

def pow.b(dy, a, b, result) = (
  where((a == 0) & (b >= 0), 0, dy * (result * log(_computed_as(a, dy))))
)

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

def nan_to_num.x(dy, x) = where(isfinite(x), dy, 0)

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

def hypot.a(dy, a, result) = dy * (a / result)
def hypot.b(dy, b, result) = dy * (b / result)

def logaddexp(a, b) {
  model = _real(a + b)
  a, b = _computed_as(a, model), _computed_as(b, model)
  gap = where(a == b, 0, abs(a - b))  # Equal infinities have no difference.
  return _like(maximum(a, b) + log1p(exp(-gap)), model)
}

def logaddexp.a(dy, a, b) = dy * sigmoid(a - b)
def logaddexp.b(dy, a, b) = dy * sigmoid(b - a)

# From the nearer end, so that both are met exactly, and in halves, since b - a could overflow.
def lerp(a, b, weight) {
  model = _real(a + b + weight)
  a, b, weight = _computed_as(a, model), _computed_as(b, model), _computed_as(weight, model)
  half = b * 0.5 - a * 0.5
  near_a = abs(weight) < 0.5
  share = where(near_a, weight, weight - 1)
  return _like(_fma(share, half, _fma(share, half, where(near_a, a, b))), model)
}

def lerp.a(dy, weight) = dy * (1 - _computed_as(weight, dy))
def lerp.b(dy, weight) = dy * weight
def lerp.weight(dy, a, b) = dy * (_computed_as(b, dy) - _computed_as(a, dy))

# Inverse functions.

def _other_leg(x) = sqrt(_fma(-x, x, 1))
def atan(x) = atan2(_real(x), 1)
def asin(x) = atan2(_real(x), _other_leg(_real(x)))
def acos(x) = atan2(_other_leg(_real(x)), _real(x))

def atan.x(dy, x) = dy / _fma(x, x, 1)
def asin.x(dy, x) = dy / _other_leg(x)
def acos.x(dy, x) = -dy / _other_leg(x)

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

def asinh.x(dy, x) = dy / hypot(x, 1)
def acosh.x(dy, x) = dy * rsqrt(x - 1) * rsqrt(x + 1)
def atanh.x(dy, x) = dy / _fma(-x, x, 1)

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

def relu.x(dy, x) = where(x <= 0, 0, dy)
def relu6.x(dy, x) = where((x <= 0) | (x >= 6), 0, dy)
def leaky_relu.x(dy, x, slope) = where(x > 0, dy, dy * slope)
def elu.x(dy, x, alpha) = where(x <= 0, dy * alpha * exp(_at_most(x, 1)), dy)
def elu.alpha(dy, x) = dy * expm1(_at_most(x, 0))
def hardsigmoid.x(dy, x) = where(abs(x) < 3, dy * (1 / 6), 0)

def silu.x(dy, x) {
  s = sigmoid(x)
  return dy * s * _fma(x, 1 - s, 1)
}

def gelu.x(dy, x) = dy * _fma(x * rsqrt(2 * pi), exp(-0.5 * x * x), _normal_cdf(x))

# (1 + tanh(u)) / 2 is sigmoid(2 u), which does not cancel where u is negative.
def gelu_tanh(x) {
  x = _real(x)
  scale = 2 * sqrt(2 / pi)
  return x * sigmoid(x * _fma(x * x, 0.044715 * scale, scale))
}

def gelu_tanh.x(dy, x) {
  scale = 2 * sqrt(2 / pi)
  s = sigmoid(x * _fma(x * x, 0.044715 * scale, scale))
  return dy * _fma(s * (1 - s) * x, _fma(x * x, 3 * 0.044715 * scale, scale), s)
}

def softplus(x) {
  x = _real(x)
  return _like(relu(x) + log1p(exp(-abs(_wide(x)))), x)
}

def softplus.x(dy, x) = dy * sigmoid(x)

def logsigmoid(x) = 0 - softplus(-_real(x))

# tanh(log(1 + e)) is n / (n + 2), which past 20 is 1 even in f64.
def mish(x) {
  x = _real(x)
  e = exp(minimum(_wide(x), 20))
  n = e * (e + 2)
  return _like(x * _quotient(n, n + 2), x)
}

def mish.x(dy, x) {
  x = minimum(_wide(x), 20)
  e = exp(x)
  n = e * (e + 2)
  inverse = 1 / (n + 2)
  return dy * _fma(4 * x * inverse, e * (e + 1), n) * inverse
}
