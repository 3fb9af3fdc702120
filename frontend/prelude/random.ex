# Random values.

def rand(shape, seed) = ...

def dropout(x, p, seed) {
  require _rank(p) == 0, "p must be a number or a rank-0 tensor, but it is {}", p
  if _is(p, "number") { require (p >= 0) & (p <= 1), "p must lie between 0 and 1, not {}", p }
  x = _real(x)
  return _like(where(rand(_shape(x), seed) >= p, x * (1 / (1 - _wide(p))), 0), x)
}

# Inside a derivative, calls are numbered as they were in its function.
def dropout.x(dy, p, seed) = dropout(dy, p, seed)
