# Bits, and four-bit floats. Their magnitudes are 0, 0.5, 1, 1.5, 2, 3, 4 and 6, so a code and its
# value lie on three straight lines.

def _bitcast(x, model) = ...  # To the model's dtype.
def _bitcast.x() = None

def bitcast(x, type) = _bitcast(x, _cast(0, type))

# Adding a power of two whose last place is 1 rounds to the nearest even integer, and leaves that
# integer in the lowest bits.
def to_fp4(x) {
  if ~_is(x, "tensor") { x = _cast(x, f64) }
  x = _wide(_real(x))
  power, its_bits = 2.0 ** 23, _cast(150 << 23, i32)
  if _largest(x) > 1e39 { power, its_bits = 2.0 ** 52, _cast(1075 << 52, i64) }
  x = where(isnan(x), 6, x)
  size = minimum(abs(x), 6)
  code = minimum(minimum(size * 2 + power, size + (power + 2)), size * 0.5 + (power + 4))
  code = where(copysign(1, x) < 0, code + 8, code)
  return _cast(_bitcast(code, its_bits) - its_bits, u8)
}

def from_fp4(code) {
  require ~_is(code, "float"), "the codes must be integers, such as those of to_fp4(x)"
  place = _cast(code & 7, f32)
  size = maximum(maximum(place * 0.5, place - 2), place * 2 - 8)
  return where((code & 8) != 0, -size, size)
}
