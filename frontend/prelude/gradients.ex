# Gradients.
#
# The rule `f.x` gives the gradient of f's parameter `x`. Its own parameters name what it needs: any
# of f's, `result`, and `dy`, which is the result's gradient. It may leave summing, broadcasting and
# the dtype to `_fitted`, and gives None for zero. A parameter with no rule is differentiated
# through f's body. So a function needs a rule only if it is written in C, or if its body would give
# the wrong value at a kink, or a long or unstable formula.

def grad(y, x, dy=None) = ...

def detach(x) = x
def detach.x() = None

# The same value, with a gradient of its own.
def _alias(x) = x
def _alias.x(dy) = dy

def _fitted(gradient, x) = ...  # With the shape and dtype of x.
def _fitted.gradient(dy) = dy
def _fitted.x() = None

def _summable(x) {
  if _same(_dtype(x), f8e4m3) | _same(_dtype(x), f8e5m2) { return _cast(x, f32) }
  return x
}

# For a value that is used twice.
def _accumulate(a, b) = _like(_summable(a) + _summable(b), a)
def _accumulate.a(dy) = dy
def _accumulate.b(dy) = dy
