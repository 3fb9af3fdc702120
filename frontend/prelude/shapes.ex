# Shapes, gathers and products.

def reshape(x, shape) = ...
def transpose(x, a=-2, b=-1) = ...
def permute(x, axes) = ...
def broadcast(x, shape) = ...
def concat(list, axis=0) = ...
def stack(list, axis=0) = ...
def iota(n) = ...
def take(table, index, fill=None, axis=0) = ...
def take_along(x, index, axis=-1, fill=None) = ...
def matmul(a, b) = ...
def _along(vector, x, axis) = ...  # The vector, shaped to broadcast along that axis of x.
def flip(x, axis=None) = ...
def _part(x, axis, start, length) = ...
def _split(x, sizes, axis) = ...
def _choice(c, a, b) = ...  # A `where` that only moves elements.

def reshape.x(dy, x) = reshape(dy, _shape(x))
def transpose.x(dy, a, b) = transpose(dy, a, b)
def broadcast.x(dy) = dy
def concat.list(dy, list, axis) = _split(dy, _sizes(list, axis), axis)
def stack.list(dy, list, axis) = _split(_moved(dy, axis, 0), _copies(1, _length(list)), 0)
def _along.vector(dy, vector) = reshape(dy, _shape(vector))
def _along.x() = None
def flip.x(dy, axis) = flip(dy, axis)
def _part.x(dy, x, axis, start) = _unsliced(dy, _axis(axis, _rank(x)), start, 1, size(x, axis))
def _split.x(dy, axis) = concat(dy, axis)
def _choice.a(dy, c) = where(c, dy, 0)
def _choice.b(dy, c) = where(c, 0, dy)

def permute.x(dy, axes) {
  inverse = axes
  for i in range(_rank(dy)) { inverse = _replaced(inverse, _axis(axes[i], _rank(dy)), [i]) }
  return permute(dy, inverse)
}

def _moved(x, axis, place) {
  axis = _axis(axis, _rank(x))
  others = _replaced(_axes(x, None), axis, [])
  return permute(x, [*others[:place], axis, *others[place:]])
}

# x from `start` on, with zeros around it, cut off at `extent`.
def _placed(x, axis, start, extent) {
  after = extent - start - size(x, axis)
  if _is(after, "integer") { return pad(x, start, after, axis) }
  return _part(pad(x, start, extent, axis), axis, 0, extent)
}

# A slice's elements back in their places, among zeros.
def _unsliced(x, axis, start, step, extent) {
  if step < 0 { return flip(_unsliced(x, axis, extent - 1 - start, -step, extent), axis) }
  if step == 1 { return pad(x, _known(start), extent - _known(start) - size(x, axis), axis) }
  spaced = pad(unsqueeze(x, axis + 1), 0, step - 1, axis + 1)
  return _placed(flatten(spaced, axis, axis + 1), axis, start, extent)
}

def _zeros_for(dy, shape) = _filled(shape, 0, _dtype(_summable(dy)))
def _untaken(dy, shape, index, axis) = put(_zeros_for(dy, shape), index, dy, axis, add=true)

def _is_inside(index, x, axis) = (i64(index) >= 0) & (i64(index) < size(x, axis))

# With a fill, each index that is out of range names one more slice, which is then dropped.
def _or_spare(index, x, axis) = where(_is_inside(index, x, axis), i64(index), size(x, axis))
def _with_spare(x, axis) = _replaced(_shape(x), _axis(axis, _rank(x)), [size(x, axis) + 1])

def take.table(dy, table, index, fill, axis) {
  if ~_given(fill) { return _untaken(dy, _shape(table), index, axis) }
  sums = _untaken(dy, _with_spare(table, axis), _or_spare(index, table, axis), axis)
  return _part(sums, axis, 0, size(table, axis))
}

def take_along.x(dy, x, index, axis, fill) {
  if ~_given(fill) { return put_along(_zeros_for(dy, _shape(x)), index, dy, axis, add=true) }
  sums = put_along(_zeros_for(dy, _with_spare(x, axis)), _or_spare(index, x, axis), dy, axis, true)
  return _part(sums, axis, 0, size(x, axis))
}

def take.fill(dy, table, index, axis) = (
  where(_beside(_is_inside(index, table, axis), table, axis), 0, dy)
)

def take_along.fill(dy, x, index, axis) = where(_is_inside(index, x, axis), 0, dy)

# A flag for each index, shaped to broadcast over the slices that they take.
def _beside(flags, table, axis) = (
  reshape(flags, _shape(flags) + _copies(1, _rank(table) - 1 - _axis(axis, _rank(table))))
)

def matmul.a(dy, a, b) {
  if _rank(b) == 1 { b, dy = b[:, None], dy[..., None] }
  if _rank(a) == 1 { dy = dy[..., None, :] }
  return dy @ transpose(b)
}

# A weight that every batch shares takes one product, and no sum of many.
def matmul.b(dy, a, b) {
  if _rank(b) == 1 { dy = dy[..., None] }
  if _rank(a) == 1 { a, dy = a[None], dy[..., None, :] }
  if _rank(b) <= 2 { a, dy = flatten(a, 0, -2), flatten(dy, 0, -2) }
  if _rank(b) == 1 { return transpose(dy) @ a }
  return transpose(a) @ dy
}

# Constants.

def _filled(shape, value, type) {
  if ~_is(shape, "list") { shape = [shape] }
  for i in range(_length(shape)) { _ = _extent(shape[i], "a size") }
  require _rank(value) == 0, "the value must be a number or a rank-0 tensor, not {}", value
  return broadcast(_cast(value, type), shape)
}

def zeros(shape) = _filled(shape, 0, f32)
def ones(shape) = _filled(shape, 1, f32)
def zeros_like(x) = _filled(_shape(x), 0, _dtype(x))
def ones_like(x) = _filled(_shape(x), 1, _dtype(x))

def one_hot(index, n) {
  require ~_is(index, "float"), "the index must hold integers, but it is {}", index
  return i64(i64(index)[..., None] == iota(n))
}

# Adding and removing axes.

def unsqueeze(x, axis) {
  axis = _axis(axis, _rank(x) + 1)
  return reshape(x, [*_shape(x)[:axis], 1, *_shape(x)[axis:]])
}

def _squeezed_size(x, axis, listed) {
  n = size(x, axis)
  if ~listed { return [n] }
  require _is(n, "number"), (
    "whether axis {} of {} has size 1 depends on a dynamic dim; name only the axes to remove"
  ), axis, x
  if n == 1 { return [] }
  return [n]
}

# As in PyTorch, a longer axis stays.
def squeeze(x, axis=None) {
  rank = _rank(x)
  if rank == 0 { return x }
  every = ~_given(axis)
  if every { axis = [] }
  if ~_is(axis, "list") { axis = [axis] }
  shape = []
  for i in range(rank) {
    listed = every
    for j in range(_length(axis)) { listed = listed | (_axis(axis[j], rank) == i) }
    shape = shape + _squeezed_size(x, i, listed)
  }
  return reshape(x, shape)
}

def flatten(x, start=0, end=-1) {
  if _rank(x) == 0 { x = reshape(x, [1]) }
  start, end = _axis(start, _rank(x)), _axis(end, _rank(x))
  require start <= end, "the start, axis {}, comes after the end, axis {}", start, end
  joined = 1
  for i in range(end + 1 - start) { joined = joined * size(x, start + i) }
  return reshape(x, [*_shape(x)[:start], joined, *_shape(x)[end + 1:]])
}

# Cutting up.

# The last part is what the others leave.
def _parts(x, length, count, axis) = (
  _split(x, _copies(length, count - 1) + [size(x, axis) - length * (count - 1)], axis)
)

# As in PyTorch, the parts are rounded up, so there may be fewer than n.
def chunk(x, n, axis=0) {
  require _is(n, "integer"), "n must be an integer known at compile time, not {}", n
  require n > 0, "n must be positive, not {}", n
  total = size(x, axis)
  length = (total + (n - 1)) // n
  if _is(total, "number") {
    if total > 0 { n = (total + length - 1) // length }
  }
  return _parts(x, length, n, axis)
}

def split(x, sizes, axis=0) {
  require _is(sizes, "list"), (
    "split(x, {}) is ambiguous: write torch.split for parts of that size, or chunk for that many"
  ), sizes
  return _split(x, sizes, axis)
}

# Moving and repeating elements.

def repeat_interleave(x, n, axis=None) {
  require _rank(n) == 0, "n must be one integer, since a shape cannot depend on data, not {}", n
  if ~_given(axis) { x, axis = flatten(x), 0 }
  shape, axis, n = _shape(x), _axis(axis, _rank(x)), _extent(n, "n")
  repeated = broadcast(unsqueeze(x, axis + 1), _replaced(shape, axis, [shape[axis], n]))
  return reshape(repeated, _replaced(shape, axis, [shape[axis] * n]))
}

def _roll(x, shift, axis) {
  require ~(_is(shift, "tensor") | _is(shift, "float")), (
    "the shift must be an integer, not {}"
  ), shift
  n = size(x, axis)
  shift = shift % n
  if _same(shift, 0) { return x }
  return concat([_part(x, axis, n - shift, shift), _part(x, axis, 0, n - shift)], axis)
}

def roll(x, shift, axis=None) {
  if ~_is(shift, "list") { shift = [shift] }
  if ~_given(axis) { return reshape(roll(flatten(x), shift, 0), _shape(x)) }
  if ~_is(axis, "list") { axis = [axis] }
  require _length(shift) == _length(axis), (
    "give one shift for each axis, not {} for {}"
  ), shift, axis
  for i in range(_length(axis)) { x = _roll(x, shift[i], axis[i]) }
  return x
}

def _diagonal_column(x, diagonal) {
  require _rank(x) >= 2, "x needs rows and columns, but it is {}", x
  require (_rank(diagonal) == 0) & ~_is(diagonal, "float"), (
    "the diagonal must be an integer, not {}"
  ), diagonal
  return iota(size(x, -2))[:, None] + diagonal
}

def tril(x, diagonal=0) = _choice(_diagonal_column(x, diagonal) >= iota(size(x, -1)), x, false)
def triu(x, diagonal=0) = _choice(_diagonal_column(x, diagonal) <= iota(size(x, -1)), x, false)

# As in PyTorch, a negative width crops.
def _cropped(width) {
  if _is(width, "integer") { return maximum(-width, 0) }
  return 0
}

def _border(x, axis, width, value) {
  width = _extent(width + _cropped(width), "a width")
  if _same(width, 0) { return [] }
  return [_filled(_replaced(_shape(x), axis, [width]), value, _dtype(x))]
}

def pad(x, before, after=None, axis=-1, value=0) {
  require ~_is(before, "list"), "for a list of widths, write F.pad(x, {})", before
  require _given(after), "give both widths, as in pad(x, {}, {})", before, before
  axis = _axis(axis, _rank(x))
  x = _part(x, axis, _cropped(before), size(x, axis) - _cropped(before) - _cropped(after))
  parts = [*_border(x, axis, before, value), x, *_border(x, axis, after, value)]
  if _length(parts) == 1 { return x }
  return concat(parts, axis)
}
