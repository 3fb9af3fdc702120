# Attention: two products around a softmax. Nothing after the front end knows it by name.

def _heads(x) {
  if _rank(x) < 3 { return 1 }
  return size(x, -3)
}

def _has_groups(q, k) = ~_same(_heads(q), _heads(k)) & ~_same(_heads(q), 1) & (_rank(k) > 2)

# The queries that share a key head become the rows of one product, so each key is read once.
def _grouped(x, q, k) {
  if ~_has_groups(q, k) { return x }
  rows = _heads(q) // _heads(k) * size(q, -2)
  return reshape(x, [*_shape(x)[:-3], _heads(k), rows, size(x, -1)])
}

def _ungrouped_shape(x, q, k) {
  if ~_has_groups(q, k) { return _shape(x) }
  return [*_shape(x)[:-3], _heads(q), size(q, -2), size(x, -1)]
}

# Whether the first shape broadcasts to the second.
def _stretches(shape, to) {
  fits = _length(shape) <= _length(to)
  for i in range(minimum(_length(shape), _length(to))) {
    fits = fits & (_same(shape[-1 - i], 1) | _same(shape[-1 - i], to[-1 - i]))
  }
  return fits
}

def _check_attention(q, k, v, causal, scale) {
  require (_rank(q) >= 2) & (_rank(k) >= 2) & (_rank(v) >= 2), (
    "q, k and v each need a length and a width, but they are {}, {} and {}"
  ), q, k, v
  require _is(q, "float") & _same(_dtype(q), _dtype(k)) & _same(_dtype(q), _dtype(v)), (
    "q, k and v must have one float dtype, but they are {}, {} and {}"
  ), q, k, v
  require _same(size(q, -1), size(k, -1)), (
    "q and k must have the same width, their last axis, but they are {} and {}"
  ), q, k
  require _same(_shape(k)[:-1], _shape(v)[:-1]), (
    "k and v may differ only in their last axis, but they are {} and {}"
  ), k, v
  served = _heads(q) // _heads(k) * _heads(k)
  require ~_has_groups(q, k) | ~_is(served, "number") | _same(served, _heads(q)), (
    "the {} heads of q do not divide among the {} of k; the axes are [..., heads, length, width]"
  ), _heads(q), _heads(k)
  for i in range(maximum(minimum(_rank(q), _rank(k)) - 3, 0)) {
    a, b = size(q, -4 - i), size(k, -4 - i)
    require _same(a, b) | _same(a, 1) | _same(b, 1), (
      "the axes before the heads must broadcast, but q is {} and k is {}"
    ), q, k
  }
  require _same(causal, true) | _same(causal, false), "causal must be true or false, not {}", causal
  if _given(scale) {
    require _rank(scale) == 0, "the scale must be a number or a rank-0 tensor, not {}", scale
  }
  return None
}

def _scores(q, k, scale) = (
  _grouped(_wide(q), q, k) @ transpose(_wide(k)) * _either(scale, 1 / sqrt(size(q, -1)))
)

# A mask or a bias, laid out as the scores are.
def _beside_scores(mask, scores, q, k) {
  shape = _ungrouped_shape(scores, q, k)
  require _stretches(_shape(mask), shape), (
    "the mask must broadcast to the scores, {}, but it is {}"
  ), shape, mask
  if ~_has_groups(q, k) { return mask }
  return _grouped(broadcast(mask, shape), q, k)
}

def _masked(scores, seen, q, k) = where(_beside_scores(seen, scores, q, k), scores, -inf)

# Query i sees the keys up to i + lead.
def _past(q, k, lead) = iota(size(q, -2))[:, None] + lead >= iota(size(k, -2))

def _attended(weights, q, k, v) {
  y = weights @ _wide(v)
  return _like(reshape(y, _ungrouped_shape(y, q, k)), q)
}

def attention(q, k, v, causal=false, scale=None, mask=None) {
  _ = _check_attention(q, k, v, causal, scale)
  scores = _scores(q, k, scale)
  if causal & ~_same(size(q, -2), 1) {
    scores = _masked(scores, _past(q, k, size(k, -2) - size(q, -2)), q, k)
  }
  if _given(mask) {
    require _same(_dtype(mask), bool), (
      "the mask must be bool, not {}; to add a bias, write softmax(scores + bias) @ v"
    ), mask
    scores = _masked(scores, mask, q, k)
  }
  return _attended(softmax(scores), q, k, v)
}

# PyTorch's first query sees one key, and a query that sees none gives zeros.
def F.scaled_dot_product_attention(
  query, key, value, attn_mask=None, dropout_p=0, is_causal=false, *, scale=None, enable_gqa=false
) {
  q, k, v = query, key, value
  _ = _check_attention(q, k, v, is_causal, scale)
  require _same(dropout_p, 0), (
    "random values need a seed; write dropout(softmax(scores), p, seed) @ v"
  )
  require _same(enable_gqa, true) | ~_has_groups(q, k) | _same(_heads(k), 1), (
    "q has {} heads and k has {}; write enable_gqa=True"
  ), _heads(q), _heads(k)
  require ~(is_causal & _given(attn_mask)), "give attn_mask or is_causal, not both"
  scores = _scores(q, k, scale)
  if is_causal { scores = _masked(scores, _past(q, k, 0), q, k) }
  if ~_given(attn_mask) { return _attended(softmax(scores), q, k, v) }
  _ = _beside_scores(attn_mask, scores, q, k)
  if _rank(attn_mask) == 0 { attn_mask = attn_mask[None] }
  if _same(_dtype(attn_mask), bool) {
    is_blind = ~any(attn_mask, -1, true)
    scores = _masked(scores, attn_mask | is_blind, q, k)
  }
  if ~_same(_dtype(attn_mask), bool) {
    require _same(_dtype(attn_mask), _dtype(q)) | _same(_dtype(attn_mask), f32), (
      "attn_mask must be bool, f32 or of the dtype of {}, but it is {}"
    ), q, attn_mask
    is_blind = all(attn_mask == -inf, -1, true)
    scores = scores + _beside_scores(where(is_blind, 0, _wide(attn_mask)), scores, q, k)
  }
  return where(is_blind, 0, _attended(softmax(scores), q, k, v))
}
