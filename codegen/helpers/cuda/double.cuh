// The f64 operations. The functions are those of CUDA's library.

DEVICE double abs_f64(double x) { return fabs(x); }
DEVICE double floor_f64(double x) { return floor(x); }
DEVICE double ceil_f64(double x) { return ceil(x); }
DEVICE double round_f64(double x) { return rint(x); }
DEVICE double trunc_f64(double x) { return trunc(x); }
DEVICE double sqrt_f64(double x) { return __dsqrt_rn(x); }
DEVICE double sign_f64(double x) { return x > 0 ? 1.0 : x < 0 ? -1.0 : 0.0; }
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
DEVICE double log1p_f64(double x) { return log1p(x); }
DEVICE double sin_f64(double x) { return sin(x); }
DEVICE double cos_f64(double x) { return cos(x); }
DEVICE double tanh_f64(double x) { return tanh(x); }
DEVICE double erf_f64(double x) { return erf(x); }
DEVICE double pow_f64(double a, double b) { return pow(a, b); }
DEVICE double exp_nonpositive_f64(double x) { return exp(x); }
DEVICE double sigmoid_f64(double x) { return 1 / (1 + exp(-x)); }
DEVICE double normal_cdf_f64(double x) { return 0.5 * erfc(x * -0.7071067811865476); }
