# PyTorch's functions, where they differ from ours or we have none of that name.

def _either(value, fallback) {
  if _given(value) { return value }
  return fallback
}

# New tensors. A device is ignored.

def torch.zeros(*size, dtype=None, device=None) = _filled(size, 0, _either(dtype, f32))
def torch.ones(*size, dtype=None, device=None) = _filled(size, 1, _either(dtype, f32))
def torch.zeros_like(x, *, dtype=None, device=None) = torch.full_like(x, 0, dtype=dtype)
def torch.ones_like(x, *, dtype=None, device=None) = torch.full_like(x, 1, dtype=dtype)

def torch.full(size, fill_value, *, dtype=None, device=None) = (
  _filled(size, fill_value, _either(dtype, _dtype(fill_value)))
)

def torch.full_like(x, fill_value, *, dtype=None, device=None) = (
  _filled(_shape(x), fill_value, _either(dtype, _dtype(x)))
)

def torch.tensor(data, *, dtype=None, device=None) {
  if ~_is(data, "list") { return _cast(data, _either(dtype, _dtype(data))) }
  items = []
  for i in range(_length(data)) { items = items + [_cast_if_given(data[i], dtype)] }
  return stack(items)
}

def torch.arange(start, end=None, step=1, *, dtype=None, device=None) {
  if ~_given(end) { start, end = 0, start }
  require _is(step, "number") & ~_same(step, 0), (
    "the step must be a number other than 0, not {}"
  ), step
  if _is(start + end + step, "float") {
    count = _known(i64(ceil((end - start) / step)))
    require _is(count, "integer"), "the length depends on a dynamic dim; cast a range of integers"
    return _cast(f64(iota(count)) * step + start, _either(dtype, f32))
  }
  return _cast_if_given(iota((end - start + step - sign(step)) // step) * step + start, dtype)
}

# The limits of dtypes. finfo and iinfo only pass the dtype on to its attributes.

def torch.finfo(type) = _dtype(_cast(0, type))
def torch.iinfo(type) = _dtype(_cast(0, type))

def torch.promote_types(a, b) = _dtype(where(true, _cast(0, a), _cast(0, b)))

# The bits after the point, and the exponent of the smallest normal number.
def _format(type) {
  require _is(type, "dtype") & _is(type, "float"), "it follows finfo(a float dtype), not {}", type
  if _same(type, f64) { return 52, -1022 }
  if _same(type, f32) { return 23, -126 }
  if _same(type, bf16) { return 7, -126 }
  if _same(type, f16) { return 10, -14 }
  if _same(type, f8e5m2) { return 2, -14 }
  return 3, -6
}

def attribute.eps(type) = 2.0 ** -_format(type)[0]
def attribute.tiny(type) = 2.0 ** _format(type)[1]

def _limit(type, direction) {
  require _is(type, "dtype"), "{} has no such attribute; to call the method, add ()", type
  saturated = _known(_cast(direction * inf, type))
  if ~isinf(saturated) { return saturated }
  return direction * (2 - type.eps) * 2.0 ** (1 - _format(type)[1])
}

def attribute.max(type) = _limit(type, 1)
def attribute.min(type) = _limit(type, -1)

# Arithmetic.

def torch.add(x, other) = x + other
def torch.sub(x, other) = x - other
def torch.mul(x, other) = x * other
def torch.neg(x) = -x
def torch.eq(x, other) = x == other
def torch.ne(x, other) = x != other
def torch.lt(x, other) = x < other
def torch.le(x, other) = x <= other
def torch.gt(x, other) = x > other
def torch.ge(x, other) = x >= other
def torch.logical_and(x, other) = bool(x) & bool(other)
def torch.logical_or(x, other) = bool(x) | bool(other)
def torch.logical_not(x) = ~bool(x)
def torch.clamp_min(x, min) = _at_least(x, min)
def torch.clamp_max(x, max) = _at_most(x, max)
def torch.masked_fill(x, mask, value) = _choice(mask, _filled([], value, _dtype(x)), x)
def torch.mm(a, b) = a @ b
def torch.bmm(a, b) = a @ b
def torch.outer(a, b) = flatten(a)[:, None] * flatten(b)

def torch.div(x, other, *, rounding_mode=None) {
  if ~_given(rounding_mode) { return x / other }
  require _same(rounding_mode, "floor"), "the only rounding_mode is floor; write trunc(a / b)"
  return x // other
}

# Reductions.

# With indices, the gradient goes to the one element that they name.
def _first_max(x, axis, keepdims) = _max(x, axis, keepdims)
def _first_min(x, axis, keepdims) = _min(x, axis, keepdims)
def _first_max.x(dy, x, axis) = _only_at(argmax(x, axis, true), dy, x, axis)
def _first_min.x(dy, x, axis) = _only_at(argmin(x, axis, true), dy, x, axis)

def _only_at(index, dy, x, axis) {
  if _rank(x) == 0 { return dy }
  return where(_along(iota(size(x, axis)), x, axis) == index, _kept(dy, x, axis), 0)
}

def torch.max(x, axis=None, keepdims=false) {
  if _is(axis, "tensor") { return max(x, axis, keepdims) }
  if _given(axis) { return _first_max(x, axis, keepdims), argmax(x, axis, keepdims) }
  return _max(x, None, keepdims)
}

def torch.min(x, axis=None, keepdims=false) {
  if _is(axis, "tensor") { return min(x, axis, keepdims) }
  if _given(axis) { return _first_min(x, axis, keepdims), argmin(x, axis, keepdims) }
  return _min(x, None, keepdims)
}

def torch.var(x, axis=None, unbiased=None, keepdims=false, *, correction=None) = (
  var(x, axis, keepdims, _either(_one_of(unbiased, correction, None), 1))
)

def torch.std(x, axis=None, unbiased=None, keepdims=false, *, correction=None) = (
  _norm_root(torch.var(x, axis, unbiased, keepdims, correction=correction))
)

def torch.norm(x, p=2, axis=None, keepdims=false) {
  require _same(p, 1) | _same(p, 2), "p must be 1 or 2; write sum(abs(x) ** p, axis) ** (1 / p)"
  x = _real(x)
  if p == 1 { return sum(abs(x), axis, keepdims) }
  return _norm_root(sum(x * x, axis, keepdims))
}

def linalg.vector_norm(x, ord=2, axis=None, keepdims=false) = torch.norm(x, ord, axis, keepdims)

def linalg.norm(x, ord=None, axis=None, keepdims=false) {
  require ~_given(ord) | _is(axis, "integer") | (_rank(x) == 1), (
    "with ord, this is a matrix norm; for that of the elements write linalg.vector_norm"
  )
  return torch.norm(x, _either(ord, 2), axis, keepdims)
}

def torch.softmax(x, axis=-1, dtype=None) = softmax(_cast_if_given(x, dtype), axis)
def torch.log_softmax(x, axis=-1, dtype=None) = log_softmax(_cast_if_given(x, dtype), axis)

# Shapes and gathers.

def torch.clone(x) = _alias(x)
def torch.numel(x) = _count(x, None)
def torch.t(x) = np.transpose(x)
def torch.swapaxes(x, a, b) = transpose(x, a, b)
def torch.broadcast_to(x, shape) = broadcast(x, shape)
def torch.concatenate(list, axis=0) = concat(list, axis)
def torch.take(x, index) = np.take(x, index)
def torch.gather(x, axis, index) = take_along(x, index, axis)
def torch.index_select(x, axis, index) = take(x, flatten(index), axis=axis)

def torch.narrow(x, axis, start, length) {
  if _is(start, "integer") {
    if start < 0 { start = start + size(x, axis) }
  }
  return _part(x, axis, start, length)
}

def torch.unflatten(x, axis, sizes) = reshape(x, _replaced(_shape(x), _axis(axis, _rank(x)), sizes))

def torch.split(x, sizes, axis=0) {
  if _is(sizes, "list") { return _split(x, sizes, axis) }
  total, length = size(x, axis), _extent(sizes, "the size")
  require ~_same(length, 0), "the size must be positive"
  count = total // length
  require _is(count, "integer"), (
    "the number of parts depends on a dynamic dim; give a list of sizes, or write chunk(x, n)"
  )
  if ~_same(count * length, total) { count = count + 1 }
  return _parts(x, length, maximum(count, 1), axis)
}

def torch.unbind(x, axis=0) {
  rows = torch.split(x, 1, axis)
  parts = []
  for i in range(size(x, axis)) { parts = parts + [squeeze(rows[i], axis)] }
  return parts
}

def _tiled(x, count, axis) {
  if _same(count, 1) { return x }
  shape, n = _shape(x), size(x, axis)
  repeated = broadcast(unsqueeze(x, axis), _replaced(shape, axis, [_extent(count, "a count"), n]))
  return reshape(repeated, _replaced(shape, axis, [count * n]))
}

def torch.tile(x, dims) {
  if ~_is(dims, "list") { dims = [dims] }
  for i in range(_length(dims) - _rank(x)) { x = x[None] }
  for i in range(_length(dims)) { x = _tiled(x, dims[i], _rank(x) - _length(dims) + i) }
  return x
}

# torch.nn.functional.

def F.embedding(index, weight) = take(weight, index)

def F.linear(x, weight, bias=None) {
  if _given(bias) { return x @ weight.T + bias }
  return x @ weight.T
}

def F.gelu(x, *, approximate="none") {
  if _same(approximate, "tanh") { return gelu_tanh(x) }
  require _same(approximate, "none"), "approximate must be none or tanh, not {}", approximate
  return gelu(x)
}

def F.glu(x, axis=-1) {
  half = size(x, axis) // 2
  a, b = _split(x, [half, half], axis)
  return a * sigmoid(b)
}

def F.normalize(x, p=2, axis=1, eps=1e-12) = x / maximum(torch.norm(x, p, axis, true), eps)

def _stated_axis(x, axis) {
  require _given(axis) | (_rank(x) <= 2), "state the axis, as in dim=-1; PyTorch's default differs"
  return _either(axis, -1)
}

def F.softmax(x, axis=None, *, dtype=None) = torch.softmax(x, _stated_axis(x, axis), dtype)
def F.log_softmax(x, axis=None, *, dtype=None) = torch.log_softmax(x, _stated_axis(x, axis), dtype)

# The trailing axes that a norm runs over, as one.
def _normalized(x, shape) {
  if ~_given(x) { return None }
  if _is(shape, "integer") { shape = [shape] }
  require _is(shape, "list"), "the second argument is the shape to normalize, as in x.shape[-1:]"
  require _same(_shape(x)[-_length(shape):], shape), "{} does not end in the shape {}", x, shape
  return flatten(x, -_length(shape))
}

def F.layer_norm(x, normalized_shape, weight=None, bias=None, eps=1e-5) {
  shape = normalized_shape
  y = layernorm(_normalized(x, shape), _normalized(weight, shape), _normalized(bias, shape), eps)
  return reshape(y, _shape(x))
}

def F.rms_norm(x, normalized_shape, weight=None, eps=None) {
  shape, eps = normalized_shape, _either(eps, _dtype(_wide(_real(x))).eps)
  return reshape(rmsnorm(_normalized(x, shape), _normalized(weight, shape), eps), _shape(x))
}

def F.dropout(x, p=0.5, training=true) {
  require _same(training, false) | _same(p, 0), (
    "random values need a seed; write dropout(x, p, seed), with no prefix"
  )
  return x
}

def F.cross_entropy(logits, target, *, ignore_index=-100, reduction="mean") {
  require _rank(logits) <= 2, (
    "PyTorch's classes are axis 1; write cross_entropy(logits, target) with the classes last"
  )
  losses = cross_entropy(logits, target, ignore_index)
  if _same(reduction, "none") { return losses }
  if _same(reduction, "sum") { return sum(losses) }
  require _same(reduction, "mean"), "reduction must be none, sum or mean, not {}", reduction
  return sum(losses) / sum(_wide(target) != ignore_index)
}

def F.pad(x, pad, mode="constant", value=None) {
  require _is(pad, "list"), "the widths are a list; or write pad(x, before, after), with no prefix"
  require (_length(pad) % 2 == 0) & (_length(pad) <= 2 * _rank(x)), (
    "give two widths for each of the last axes of {}, not {}"
  ), x, pad
  require _same(mode, "constant"), "the only mode is constant; for {}, concat slices of x", mode
  for i in range(_length(pad) // 2) {
    x = pad(x, pad[2 * i], pad[2 * i + 1], -1 - i, _either(value, 0))
  }
  return x
}
