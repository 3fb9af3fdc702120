# Other spellings.

def clip(x, min=None, max=None) = clamp(x, min, max)
def cat(list, axis=0) = concat(list, axis)

def len(x) {
  if _is(x, "list") { return _length(x) }
  return size(x, 0)
}

def rms_norm(x, weight=None, eps=1e-6) = rmsnorm(x, weight, eps)
def layer_norm(x, weight=None, bias=None, eps=1e-5) = layernorm(x, weight, bias, eps)
def group_norm(x, groups, weight=None, bias=None, eps=1e-5) = (
  groupnorm(x, groups, weight, bias, eps)
)
