// The sine and the cosine. Both remove a multiple of pi and take the sine of what is left.

// sin(x - turns * pi), where that angle is within 1.62 of zero. It takes pi to 72 bits, because
// nearly all of them may cancel.
INLINE vf32 sin_after_turns(vf32 x, vf32 turns) {
  vf32 r = fma_f32(turns, splat_f32(-3.1415927f), x);
  r = fma_f32(turns, splat_f32(3.430249e-15f), fma_f32(turns, splat_f32(8.742278e-8f), r));
  vf32 s = r * r, p = horner(horner(splat_f32(2.5976924e-6f), s, -0.00019806193f), s, 0.008333025f);
  return fma_f32(horner(p, s, -0.16666658f), s * r, r);
}

// Negates x where the integer in the lowest bits of `count` is odd.
INLINE vf32 negated_if_odd(vf32 x, vf32 count) { return (vf32)((vu32)x ^ (vu32)count << 31); }

// Larger angles need more bits of pi, and go to the C library. Only their own lanes take its
// answer, so that no result depends on its neighbours.
INLINE vbool is_huge_angle(vf32 x) { return lt_f32(splat_f32(0x1p20f), abs_f32(x)); }

INLINE vf32 sin_f32(vf32 x) {
  vf32 count = horner(x, splat_f32(0.31830987f), 0x1.8p23f);
  vf32 sine = negated_if_odd(sin_after_turns(x, count - 0x1.8p23f), count);
  if (__builtin_expect(any_lane(is_huge_angle(x)), 0))
    sine = select_f32(is_huge_angle(x), EACH_LANE(vf32, __builtin_sinf(x[lane])), sine);
  return select_f32(eq_f32(x, splat_f32(0)), x, sine);
}

// cos(x) = sin(x + pi / 2).
INLINE vf32 cos_f32(vf32 x) {
  vf32 count = horner(x, splat_f32(0.31830987f), 0.5f) + 0x1.8p23f;
  vf32 cosine = negated_if_odd(sin_after_turns(x, count - 0x1.8p23f - 0.5f), count);
  if (__builtin_expect(any_lane(is_huge_angle(x)), 0))
    cosine = select_f32(is_huge_angle(x), EACH_LANE(vf32, __builtin_cosf(x[lane])), cosine);
  return cosine;
}
