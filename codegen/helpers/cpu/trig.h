// The circular functions remove a multiple of pi / 2, and take a polynomial of what is left.

// x - turns * pi. It takes pi to 72 bits, because nearly all of them may cancel.
INLINE vf32 minus_pi_times(vf32 x, vf32 turns) {
  vf32 r = fma_f32(turns, splat_f32(-3.1415927f), x);
  return fma_f32(turns, splat_f32(3.430249e-15f), fma_f32(turns, splat_f32(8.742278e-8f), r));
}

// sin(x - turns * pi), where that angle is within 1.62 of zero.
INLINE vf32 sin_after_turns(vf32 x, vf32 turns) {
  vf32 r = minus_pi_times(x, turns);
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

// tan(r + pi / 2) = -1 / tan(r). The polynomial serves up to 0.83.
INLINE vf32 tan_f32(vf32 x) {
  vf32 count = horner(x, splat_f32(0.63661975f), 0x1.8p23f);
  vf32 r = minus_pi_times(x, (count - 0x1.8p23f) * 0.5f), s = r * r;
  vf32 p = horner(horner(splat_f32(0.004369365f), s, 0.00024578234f), s, 0.0105857905f);
  p = horner(horner(horner(p, s, 0.021432385f), s, 0.05401993f), s, 0.13333108f);
  vf32 tangent = fma_f32(horner(p, s, 0.33333334f), s * r, r);
  tangent = select_f32(bool_from_i32((vi32)count & 1), -1.0f / tangent, tangent);
  if (__builtin_expect(any_lane(is_huge_angle(x)), 0))
    tangent = select_f32(is_huge_angle(x), EACH_LANE(vf32, __builtin_tanf(x[lane])), tangent);
  return select_f32(eq_f32(x, splat_f32(0)), x, tangent);
}

// The angle from the nearest axis, whose tangent is at most 1, and then the quarter turns to that
// axis. The special cases are C99's.
INLINE vf32 atan2_f32(vf32 y, vf32 x) {
  vf32 up = abs_f32(y), across = abs_f32(x);
  vbool steep = lt_f32(across, up), left = lt_i32((vi32)x, splat_i32(0));
  vf32 t = select_f32(steep, across, up) / select_f32(steep, up, across);
  t = select_f32(eq_f32(up, across), sign_f32(up), t);
  vf32 s = t * t, p = horner(horner(splat_f32(-0.0023869972f), s, 0.013507771f), s, -0.03587154f);
  p = horner(horner(horner(p, s, 0.06250169f), s, -0.0865688f), s, 0.110337645f);
  p = horner(horner(horner(p, s, -0.14278568f), s, 0.1999974f), s, -0.3333333f);
  vf32 angle = fma_f32(p * s, t, t);
  vf32 quarters = select_f32(steep, splat_f32(1), select_f32(left, splat_f32(2), splat_f32(0)));
  angle =
      fma_f32(quarters, splat_f32(1.5707964f), select_f32(xor_bool(steep, left), -angle, angle));
  return signed_like(fma_f32(quarters, splat_f32(-4.371139e-8f), angle), y);
}
