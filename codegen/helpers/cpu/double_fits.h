// The f64 functions for which no short series serves. Each works as its f32 form does, with a
// longer fit.

// The highest power's coefficient comes first.
INLINE vf64 polynomial_f64(vf64 x, const double *terms, int count) {
  vf64 sum = splat_f64(terms[0]);
#pragma GCC unroll 32
  for (int i = 1; i < count; i++) sum = horner_f64(sum, x, terms[i]);
  return sum;
}

INLINE vf64 tan_f64(vf64 x) {
  static const double terms[15] = {
      8.488454265319124e-06,   -1.8336553268826036e-05, 3.6555446778724285e-05,
      -1.1056338713721447e-05, 5.56181902868737e-05,    8.99704365502508e-05,
      0.00024123138382144209,  0.000589574402205428,    0.0014559029392749935,
      0.003592120958031404,    0.008863236005122508,    0.021869488517003433,
      0.05396825396865706,     0.13333333333333,        0.3333333333333333};
  vf64 count = horner_f64(x, splat_f64(0.6366197723675814), 0x1.8p52);
  vf64 quarters = count - splat_f64(0x1.8p52);
  vf64 r = fma_f64(quarters, splat_f64(-1.5707963267948966), x);
  r = fma_f64(quarters, splat_f64(-6.123233995736766e-17), r);
  r = fma_f64(quarters, splat_f64(1.4973849048591698e-33), r);
  vf64 s = r * r, tangent = fma_f64(polynomial_f64(s, terms, 15), s * r, r);
  tangent = select_f64(bool_from_i64((vi64)count & splat_i64(1)), splat_f64(-1) / tangent, tangent);
  vbool huge = lt_f64(splat_f64(0x1p30), abs_f64(x));
  if (__builtin_expect(any_lane(huge), 0))
    tangent = select_f64(huge, EACH_LANE(vf64, __builtin_tan(x[lane])), tangent);
  return select_f64(eq_f64(x, splat_f64(0)), x, tangent);
}

INLINE vf64 atan2_f64(vf64 y, vf64 x) {
  static const double terms[21] = {
      -1.1832505417555692e-05, 0.0001368724853148122, -0.0007518472526973822, 0.002622977891906089,
      -0.006575683344151699,   0.012756172907694298,  -0.020238706986393514,  0.027567942297344678,
      -0.033750132001619734,   0.03872640214042632,   -0.04308119655330471,   0.04752086773576656,
      -0.05261265735709454,    0.05882074956371294,   -0.06666636435777692,   0.07692305354678655,
      -0.09090908969557403,    0.11111111107234799,   -0.14285714285648404,   0.19999999999999554,
      -0.3333333333333333};
  vf64 up = abs_f64(y), across = abs_f64(x);
  vbool steep = lt_f64(across, up), left = lt_i64((vi64)x, splat_i64(0));
  vf64 t = select_f64(steep, across, up) / select_f64(steep, up, across);
  t = select_f64(eq_f64(up, across), sign_f64(up), t);
  vf64 s = t * t, angle = fma_f64(polynomial_f64(s, terms, 21) * s, t, t);
  vf64 quarters = select_f64(steep, splat_f64(1), select_f64(left, splat_f64(2), splat_f64(0)));
  angle = fma_f64(quarters, splat_f64(1.5707963267948966),
                  select_f64(xor_bool(steep, left), -angle, angle));
  return copysign_f64(fma_f64(quarters, splat_f64(6.123233995736766e-17), angle), y);
}

INLINE vf64 erfc_f64(vf64 x) {
  static const double terms[23] = {
      -0.011691412451019996, -0.024960605035674762, 0.00124627184075838,  0.045496549544608224,
      0.02473448751167544,   -0.05117193711375781,  -0.05408588334791527, 0.0508750930214675,
      0.08821391246791684,   -0.056157703688350984, -0.13657614138434146, 0.08856706586011515,
      0.21191965028113569,   -0.21364379031758893,  -0.29245222840186974, 0.6297308573369238,
      0.008896724126389272,  -1.5257613170709112,   2.9487375335329324,   -3.382747381409364,
      2.728534960326867,     -1.5545166575772438,   0.5060161165394593};
  vf64 a = minimum_f64(abs_f64(x), splat_f64(27.3)), t = a / (a + splat_f64(3));
  vf64 g = polynomial_f64(t - splat_f64(0.5), terms, 23) * t;
  vf64 n = round_f64(a * a * splat_f64(-1.4426950408889634));
  vf64 r = fma_f64(-a, a, n * splat_f64(-0x1.62e42fefa0000p-1));
  r = fma_f64(n, splat_f64(-0x1.cf79abc9e3b3ap-40), r);
  vf64 e = BY_HALVES(expm1_reduced_half, r), excess = fma_f64(e, g, e) + g;
  vf64 inverse = splat_f64(1) / horner_f64(a, splat_f64(2), 1);
  vf64 q = fma_f64(excess, inverse, inverse), rest = horner_f64(q, -(a + a), 1) - q + excess;
  vf64 tail =
      fma_f64(rest, inverse, q) * splat_f64(0x1p-64) * BY_HALVES(two_to_f64, n + splat_f64(64));
  return select_f64(lt_f64(x, splat_f64(0)), splat_f64(2) - tail, tail);
}
