# NumPy's functions and Python's math module, where ours differ or are missing.

def constant.pi() = pi
def constant.e() = exp(1)
def constant.inf() = inf
def constant.nan() = nan
def constant.newaxis() = None

def math.floor(x) = math.trunc(floor(x))
def math.ceil(x) = math.trunc(ceil(x))
def math.trunc(x) = _known(i64(x))
def math.pow(a, b) = pow(_real(a), b)

def math.prod(list) {
  require _is(list, "list"), "expected a list, such as x.shape, not {}", list
  product = 1
  for i in range(_length(list)) { product = product * list[i] }
  return product
}

def np.zeros(shape, dtype=None) = torch.zeros(shape, dtype=dtype)
def np.ones(shape, dtype=None) = torch.ones(shape, dtype=dtype)
def np.full(shape, fill_value, dtype=None) = torch.full(shape, fill_value, dtype=dtype)
def np.zeros_like(x, dtype=None) = torch.zeros_like(x, dtype=dtype)
def np.ones_like(x, dtype=None) = torch.ones_like(x, dtype=dtype)
def np.array(data, dtype=None) = torch.tensor(data, dtype=dtype)
def np.arange(start, stop=None, step=1, dtype=None) = torch.arange(start, stop, step, dtype=dtype)
def np.finfo(type) = torch.finfo(type)
def np.iinfo(type) = torch.iinfo(type)

def np.power(a, b) = pow(a, b)
def np.outer(a, b) = torch.outer(a, b)

def np.max(x, axis=None, *, keepdims=false) = _max(x, axis, keepdims)
def np.min(x, axis=None, *, keepdims=false) = _min(x, axis, keepdims)

def np.var(x, axis=None, *, ddof=None, keepdims=false, correction=None) = (
  var(x, axis, keepdims, _one_of(ddof, correction, None))
)

def np.std(x, axis=None, *, ddof=None, keepdims=false, correction=None) = (
  _norm_root(np.var(x, axis, ddof=ddof, keepdims=keepdims, correction=correction))
)

def np.expand_dims(x, axis) = unsqueeze(x, axis)
def np.swapaxes(x, a, b) = transpose(x, a, b)
def np.broadcast_to(x, shape) = broadcast(x, shape)
def np.concatenate(list, axis=0) = concat(list, axis)
def np.repeat(x, n, axis=None) = repeat_interleave(x, n, axis)
def np.tile(x, reps) = torch.tile(x, reps)

def np.transpose(x, axes=None) {
  if _given(axes) { return permute(x, axes) }
  return permute(x, [0, 1, 2, 3, 4, 5, 6, 7][:_rank(x)][::-1])
}

def np.take(x, index, axis=None) {
  if _given(axis) { return take(x, index, axis=axis) }
  return take(flatten(x), index)
}

# Into so many equal parts, or at these positions.
def np.split(x, sections, axis=0) {
  total = size(x, axis)
  if _is(sections, "list") {
    edges, sizes = [0, *sections, total], []
    for i in range(_length(edges) - 1) { sizes = sizes + [edges[i + 1] - edges[i]] }
    return _split(x, sizes, axis)
  }
  require _is(sections, "integer"), (
    "give a number of parts or a list of positions, not {}"
  ), sections
  require sections > 0, "the number of parts must be positive, not {}", sections
  return _split(x, _copies(total // sections, sections), axis)
}

# The same widths on every axis.
def np.pad(x, pad_width, mode="constant", *, constant_values=0) {
  if ~_is(pad_width, "list") { pad_width = [pad_width, pad_width] }
  require _length(pad_width) == 2, "give one width or two; or write pad(x, before, after, axis)"
  widths = []
  for i in range(_rank(x)) { widths = widths + pad_width }
  return F.pad(x, widths, mode, constant_values)
}
