// The circular functions in f64. They work as those of trig.h do.

// x - turns * pi, for angles up to LARGEST_ANGLE_F64. Nearly all of pi's bits may cancel. Without
// an FMA, it comes in parts whose products with `turns` are exact. Each is positive, which keeps
// -0.
#if LANES == 4
#define LARGEST_ANGLE_F64 0x1p20
INLINE half_f64 minus_pi_times_half(half_f64 x, half_f64 turns) {
  return x - turns * 0x1.921fb544p+1 - turns * 0x1.0b4611a6p-33 - turns * 0x1.3198a2ep-68 -
         turns * 0x1.b839a252049c1p-103;
}
#else
#define LARGEST_ANGLE_F64 0x1p30
INLINE half_f64 minus_pi_times_half(half_f64 x, half_f64 turns) {
  half_f64 r = scale_add(turns, -0x1.1a62633145c06p-53, scale_add(turns, -0x1.921fb54442d18p+1, x));
  return scale_add(turns, -0x1.c1cd129024e09p-106, r);
}
#endif

// Only their own lanes take the C library's answer, so that no result depends on its neighbours.
static __attribute__((noinline, cold, unused)) void
redo_huge_angles(const double *angles, double *results, double (*function)(double)) {
  for (int lane = 0; lane < LANES; lane++)
    if (__builtin_fabs(angles[lane]) > LARGEST_ANGLE_F64) results[lane] = function(angles[lane]);
}

INLINE vf64 with_huge_angles(vf64 x, vf64 usual, double (*function)(double)) {
  half_i64 huge = (abs_half(x.low) > LARGEST_ANGLE_F64) | (abs_half(x.high) > LARGEST_ANGLE_F64);
  if (__builtin_expect(!any_half_lane(huge), 1)) return usual;
  double angles[LANES], results[LANES];
  store_f64(angles, x), store_f64(results, usual);
  redo_huge_angles(angles, results, function);
  return load_f64(results);
}

// sin(x - turns * pi), where that angle is within pi / 2 of zero, negated if the integer in the
// lowest bits of `count` is odd.
INLINE half_f64 sin_after_turns_half(half_f64 x, half_f64 turns, half_f64 count) {
  static const double terms[8] = {2.721425465982788e-15,  -7.643019887200647e-13,
                                  1.6058941019466485e-10, -2.505210690469334e-08,
                                  2.7557319211571477e-06, -0.00019841269841212484,
                                  0.008333333333333207,   -0.16666666666666666};
  half_f64 r = minus_pi_times_half(x, turns), s = r * r;
  half_f64 signed_r = (half_f64)((half_u64)r ^ (half_u64)count << 63);
  return clamp_half(multiply_add(polynomial_half(s, terms, 8), s, splat_half(1)) * signed_r, -1, 1);
}

INLINE half_f64 sin_half(half_f64 x) {
  half_f64 count = scale_add(x, 0.3183098861837907, splat_half(0x1.8p52));
  return sin_after_turns_half(x, count - 0x1.8p52, count);
}

INLINE half_f64 cos_half(half_f64 x) {
  half_f64 count = scale_add(x, 0.3183098861837907, splat_half(0.5)) + 0x1.8p52;
  return sin_after_turns_half(x, count - 0x1.8p52 - 0.5, count);
}

INLINE half_f64 tan_half(half_f64 x) {
  static const double terms[15] = {
      8.488454265319124e-06,   -1.8336553268826036e-05, 3.6555446778724285e-05,
      -1.1056338713721447e-05, 5.56181902868737e-05,    8.99704365502508e-05,
      0.00024123138382144209,  0.000589574402205428,    0.0014559029392749935,
      0.003592120958031404,    0.008863236005122508,    0.021869488517003433,
      0.05396825396865706,     0.13333333333333,        0.3333333333333333};
  half_f64 count = scale_add(x, 0.6366197723675814, splat_half(0x1.8p52));
  half_f64 r = minus_pi_times_half(x, (count - 0x1.8p52) * 0.5), s = r * r;
  half_f64 tangent = multiply_add(polynomial_half(s, terms, 15), s * r, r);
  tangent = select_half(((half_i64)count & 1) != 0, -1 / tangent, tangent);
  return select_half(x == 0, x, tangent);
}

static __attribute__((unused)) double library_sin(double x) { return __builtin_sin(x); }
static __attribute__((unused)) double library_cos(double x) { return __builtin_cos(x); }
static __attribute__((unused)) double library_tan(double x) { return __builtin_tan(x); }

INLINE vf64 sin_f64(vf64 x) {
  return with_huge_angles(x, BY_HALVES(vf64, sin_half, x), library_sin);
}
INLINE vf64 cos_f64(vf64 x) {
  return with_huge_angles(x, BY_HALVES(vf64, cos_half, x), library_cos);
}
INLINE vf64 tan_f64(vf64 x) {
  return with_huge_angles(x, BY_HALVES(vf64, tan_half, x), library_tan);
}

INLINE half_f64 atan2_half(half_f64 y, half_f64 x) {
  static const double terms[21] = {
      -1.1832505417555692e-05, 0.0001368724853148122, -0.0007518472526973822, 0.002622977891906089,
      -0.006575683344151699,   0.012756172907694298,  -0.020238706986393514,  0.027567942297344678,
      -0.033750132001619734,   0.03872640214042632,   -0.04308119655330471,   0.04752086773576656,
      -0.05261265735709454,    0.05882074956371294,   -0.06666636435777692,   0.07692305354678655,
      -0.09090908969557403,    0.11111111107234799,   -0.14285714285648404,   0.19999999999999554,
      -0.3333333333333333};
  half_f64 up = abs_half(y), across = abs_half(x);
  half_i64 steep = across < up, left = (half_i64)x < 0;
  half_f64 t = select_half(steep, across, up) / select_half(steep, up, across);
  t = select_half(up == across, sign_half(up), t);
  half_f64 s = t * t, angle = multiply_add(polynomial_half(s, terms, 21) * s, t, t);
  half_f64 quarters =
      select_half(steep, splat_half(1), select_half(left, splat_half(2), splat_half(0)));
  angle = scale_add(quarters, 1.5707963267948966, select_half(steep ^ left, -angle, angle));
  return copysign_half(scale_add(quarters, 6.123233995736766e-17, angle), y);
}

INLINE vf64 atan2_f64(vf64 y, vf64 x) { return BY_PAIRS(vf64, atan2_half, y, x); }
