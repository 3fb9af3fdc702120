# The library, in the language itself. The files of this folder are joined into one text.
#
# A call from a user's program is one operator. Inside it nothing is rounded: a bf16 argument is
# widened, `x * y` stays in f32, and only the result is rounded, to its promoted dtype.
# A function whose body is `...` is written in C, and found through the table in primitives.c.
# A name that starts with an underscore is hidden from users. So are `if`, which chooses at compile
# time, and `require`, whose message has a {} for each value that follows it. A parameter `*sizes`
# gathers the remaining arguments into a list, and those after a `*` are given only by name.
#
# Any function `f` is also `x.f()`, `torch.f`, `F.f`, `np.f` and `math.f`. Where that library's `f`
# means something else, `Tensor.f` (the method), `torch.f` and so on must be defined. The method
# and `F.f` fall back on `torch.f`, and `torch.f` on `F.f`.
#
# `f.x` is the rule for the gradient of f's parameter `x`; gradients.ex says how to write one.

# Questions about arguments, answered at compile time.

def _given(x) = ...       # Anything but None.
def _is(x, kind) = ...    # "tensor", "list", "dtype", "float"; or a known "number" or "integer".
def _same(a, b) = ...     # Values, but not tensors, that are equal whatever the dynamic dims are.
def _shape(x) = ...
def _rank(x) = ...
def _count(x, axis) = ...  # How many elements a reduction combines.
def _count_from(x, axis) = ...
def size(x, axis) = ...
def _axis(axis, rank) = ...  # Counted from the start.
def _axes(x, axis) = ...     # Those that a reduction runs along, as a list.
def _sizes(list, axis) = ...
def _extent(n, what) = ...   # An integer that must not be negative.
def _known(x) = ...          # A constant of rank 0, as a number.
def _subscripted() = ...     # Whether the user wrote the likes of x.f()[0].

# Lists, which also take subscripts, `+` and `*list`.

def _length(list) = ...
def _copies(item, count) = ...
def _replaced(list, i, items) = list[:i] + items + list[i + 1:]

# Dtypes. A function of a 16-bit value may use a cheaper formula, and `_wide` is how to forbid that.

def _dtype(x) = ...
def _cast(x, type) = ...
def _wide(x) = ...      # In the type that it is computed in.
def _real(x) = ...      # An integer or a bool becomes f32.
def _like(x, model) = ...  # To be rounded to the model's dtype.
def _promoted(x, other) = ...

def _cast.x(dy) = dy
def _wide.x(dy) = dy
def _real.x(dy) = dy
def _like.x(dy) = dy
def _like.model() = None
def _promoted.x(dy) = dy
def _promoted.other() = None

# Operator signs.

def _neg(x) = ...
def _not(x) = ...
def _add(a, b) = ...
def _sub(a, b) = ...
def _mul(a, b) = ...
def _div(a, b) = ...
def _floordiv(a, b) = ...
def _mod(a, b) = ...
def _shl(a, b) = ...
def _shr(a, b) = ...
def _and(a, b) = ...
def _or(a, b) = ...
def _xor(a, b) = ...
def _eq(a, b) = ...
def _ne(a, b) = ...
def _lt(a, b) = ...
def _le(a, b) = ...
def _gt(a, b) = b < a
def _ge(a, b) = b <= a
def _index(x, subscripts) = ...
# The subscript that is a tensor, or None, and its axis. Then each axis's start, step and length.
def _cuts(x, subscripts) = ...

def _neg.x(dy) = -dy
def _add.a(dy) = dy
def _add.b(dy) = dy
def _sub.a(dy) = dy
def _sub.b(dy) = -dy
def _mul.a(dy, b) = dy * b
def _mul.b(dy, a) = dy * a
def _div.a(dy, b) = dy / b
def _div.b(dy, a, b) = -dy * (a / b / b)
def _floordiv.a() = None
def _floordiv.b() = None
def _mod.a(dy) = dy
def _mod.b(dy, a, b) = -dy * (a // b)

def _index.x(dy, x, subscripts) {
  cuts = _cuts(x, subscripts)
  index, axis, starts, steps, shape = cuts[0], cuts[1], cuts[2::3], cuts[3::3], cuts[4::3]
  if _given(index) {
    dy = reshape(dy, _replaced(shape, axis, [_count(index, None)]))
    dy = _untaken(dy, shape, flatten(index), axis)
  }
  dy = reshape(dy, shape)
  for i in range(_rank(x)) { dy = _unsliced(dy, i, starts[i], steps[i], size(x, i)) }
  return dy
}

# What may follow the `~` of an input.

def _uniform(low=0, high=1) {
  if _is(low, "number") & _is(high, "number") {
    require low <= high, "low is {}, which is above high, {}", low, high
  }
  return low, high
}

def _normal(mean=0, std=1) {
  if _is(std, "number") { require std >= 0, "std must not be negative, but it is {}", std }
  return mean, std
}
