// The f64 operations. The functions are those of CUDA's library.

DEVICE double abs_f64(double x) { return fabs(x); }
DEVICE double floor_f64(double x) { return floor(x); }
DEVICE double ceil_f64(double x) { return ceil(x); }
DEVICE double round_f64(double x) { return rint(x); }
DEVICE double trunc_f64(double x) { return trunc(x); }
DEVICE double sqrt_f64(double x) { return __dsqrt_rn(x); }
DEVICE double sign_f64(double x) { return x > 0 ? 1.0 : x < 0 ? -1.0 : 0.0; }
DEVICE double copysign_f64(double a, double b) { return copysign(a, b); }
DEVICE double fmod_f64(double a, double b) { return fmod(a, b); }
DEVICE double fma_f64(double a, double b, double c) { return fma(a, b, c); }
DEVICE bool isnan_f64(double x) { return x != x; }
DEVICE bool isinf_f64(double x) { return fabs(x) > 1.7976931348623157e308; }

DEVICE double mod_f64(double a, double b) {
  double rest = fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

// Python's algorithm: floor(a / b) is wrong where the quotient rounds up to an integer.
DEVICE double floordiv_f64(double a, double b) {
  if (b == 0) return a / b;
  double rest = fmod(a, b), times = (a - rest) / b;
  if (rest != 0 && (rest < 0) != (b < 0)) times -= 1;
  if (times == 0) return copysign(0.0, a / b);
  double whole = floor(times);
  return times - whole > 0.5 ? whole + 1 : whole;
}

DEVICE double maximum_f64(double a, double b) { return a < b || b != b ? b : a; }
DEVICE double minimum_f64(double a, double b) { return b < a || b != b ? b : a; }
DEVICE double quotient_f64(double a, double b) { return a / b; }
DEVICE double rsqrt_f64(double x) { return 1 / __dsqrt_rn(x); }

DEVICE double exp_f64(double x) { return exp(x); }
DEVICE double exp2_f64(double x) { return exp2(x); }
DEVICE double expm1_f64(double x) { return expm1(x); }
DEVICE double log_f64(double x) { return log(x); }
DEVICE double log2_f64(double x) { return log2(x); }
DEVICE double log10_f64(double x) { return log10(x); }
DEVICE double log1p_f64(double x) { return log1p(x); }
DEVICE double sin_f64(double x) { return sin(x); }
DEVICE double cos_f64(double x) { return cos(x); }
DEVICE double tan_f64(double x) { return tan(x); }
DEVICE double sinh_f64(double x) { return sinh(x); }
DEVICE double cosh_f64(double x) { return cosh(x); }
DEVICE double tanh_f64(double x) { return tanh(x); }
DEVICE double erf_f64(double x) { return erf(x); }
DEVICE double atan2_f64(double y, double x) { return atan2(y, x); }
DEVICE double pow_f64(double a, double b) { return pow(a, b); }
DEVICE double exp_nonpositive_f64(double x) { return exp(x); }
DEVICE double sigmoid_f64(double x) { return 1 / (1 + exp(-x)); }
DEVICE double normal_cdf_f64(double x) { return 0.5 * erfc(x * -0.7071067811865476); }

// As erfc_f32 works. CUDA's own may be 5 ulp off.
DEVICE double erfc_f64(double x) {
  constexpr double terms[23] = {
      -0.011691412451019996, -0.024960605035674762, 0.00124627184075838,  0.045496549544608224,
      0.02473448751167544,   -0.05117193711375781,  -0.05408588334791527, 0.0508750930214675,
      0.08821391246791684,   -0.056157703688350984, -0.13657614138434146, 0.08856706586011515,
      0.21191965028113569,   -0.21364379031758893,  -0.29245222840186974, 0.6297308573369238,
      0.008896724126389272,  -1.5257613170709112,   2.9487375335329324,   -3.382747381409364,
      2.728534960326867,     -1.5545166575772438,   0.5060161165394593};
  double a = minimum_f64(fabs(x), 27.3), t = a / (a + 3), p = terms[0];
#pragma unroll
  for (int i = 1; i < 23; i++) p = fma(p, t - 0.5, terms[i]);
  double g = p * t, n = rint(a * a * -1.4426950408889634);
  double e = expm1(fma(n, -1.6465949582897082e-12, fma(-a, a, n * -0.6931471805582987)));
  double excess = fma(e, g, e) + g, inverse = 1 / fma(a, 2.0, 1.0);
  double q = fma(excess, inverse, inverse), rest = fma(q, -2 * a, 1.0) - q + excess;
  double tail = ldexp(fma(rest, inverse, q), (int)n);
  return x < 0 ? 2 - tail : tail;
}
