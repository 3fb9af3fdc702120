// Each result is the exact range of the terms so far, widened by what their roundings could add.
#include "driver/bounds/scan.h"

#include "driver/bounds/arithmetic.h"
#include "driver/bounds/sum.h"

typedef struct {
  DType dtype;
  int64_t terms;
  Range exact;
  Sum sum;
  // Of a recurrence: its value if no terms cancel, the most that has been, and its error so far.
  double magnitude, largest, error;
  // The extremes that the product of a run of factors has reached, and those of one that ends here.
  double growth, decay, rising, falling;
} Prefix;

static Range combined(Op op, DType dtype, Range a, Range b) {
  return range_of_op(op, dtype, (Range[]){a, b});
}

static void note_factor(Prefix *prefix, Range factor) {
  prefix->rising = fmax(1, prefix->rising * range_magnitude(factor));
  prefix->growth = isnan(factor.low.real) ? INFINITY : fmax(prefix->growth, prefix->rising);
  if (range_magnitude(factor) > 0)
    prefix->falling = fmin(1, prefix->falling * range_magnitude(factor));
  prefix->decay = fmin(prefix->decay, prefix->falling);
}

// A device may multiply any run of factors first, so that may overflow or underflow on its own.
static Range with_runs(const Prefix *prefix, double relative, double error) {
  double tiny = negligible(prefix->dtype), reach = prefix->growth * fmax(1, prefix->largest);
  if (!range_is_finite(prefix->exact) || !(reach * tiny < 1)) return range_anything(prefix->dtype);
  return range_widened(prefix->exact, relative, error + (prefix->decay < tiny ? reach : 1) * tiny,
                       prefix->dtype);
}

static Range next_product(Prefix *prefix, Range term) {
  note_factor(prefix, term);
  prefix->exact = prefix->terms ? combined(OP_MUL, DTYPE_F64, prefix->exact, term) : term;
  if (isnan(prefix->exact.low.real) && isnan(term.low.real)) return term;
  return with_runs(prefix, 2 * (double)prefix->terms * unit_roundoff(prefix->dtype), 0);
}

static Range next_of_recurrence(Prefix *prefix, Range factor, Range term) {
  enum { ROUNDINGS_A_STEP = 3, ROUNDINGS_OF_A_TREE = 8 };
  double unit = unit_roundoff(prefix->dtype), scale = range_magnitude(factor);
  note_factor(prefix, factor);
  prefix->exact =
      combined(OP_ADD, DTYPE_F64, combined(OP_MUL, DTYPE_F64, factor, prefix->exact), term);
  prefix->magnitude = scale * prefix->magnitude + range_magnitude(term);
  prefix->largest = fmax(prefix->largest, prefix->magnitude);
  prefix->error = scale * prefix->error + ROUNDINGS_A_STEP * unit * prefix->magnitude;
  return with_runs(prefix, 0, prefix->error + ROUNDINGS_OF_A_TREE * unit * prefix->magnitude);
}

// The sum of exponentials has a sum's relative error and an exponential's, and those are the
// logarithm's absolute error.
static Range next_logarithm(Prefix *prefix, Range term) {
  enum { ROUNDINGS_OF_EXP = 64, ROUNDINGS_OF_LOG = 8 };
  Range *exact = &prefix->exact;
  prefix->sum.has_unbounded |= term.high.real == INFINITY;
  *exact = prefix->terms ? range_real(log_add_exp(exact->low.real, term.low.real),
                                      log_add_exp(exact->high.real, term.high.real))
                         : term;
  if (prefix->sum.has_unbounded) return range_anything(prefix->dtype);
  double unit = unit_roundoff(prefix->dtype), terms = (double)prefix->terms + 1;
  return range_widened(*exact, ROUNDINGS_OF_LOG * unit,
                       sum_relative_error(prefix->terms, prefix->dtype) +
                           (ROUNDINGS_OF_EXP + ROUNDINGS_OF_LOG * log(terms)) * unit,
                       prefix->dtype);
}

static Range next_result(Op op, Prefix *prefix, Range factor, Range term) {
  DType dtype = prefix->dtype;
  if (op == OP_LINEAR_SCAN)
    return next_of_recurrence(prefix, prefix->terms ? factor : range_real(0, 0), term);
  if (op == OP_LOGCUMSUMEXP) return next_logarithm(prefix, term);
  if (op == OP_CUMPROD && dtype_is_float(dtype)) return next_product(prefix, term);
  if (op == OP_CUMSUM && dtype_is_float(dtype)) {
    Sum *sum = &prefix->sum;
    sum_add(sum, term);
    return sum_rounded(sum, sum_exact(sum), sum_relative_error(sum->terms, dtype) * sum->magnitudes,
                       false, dtype);
  }
  return prefix->exact = prefix->terms ? combined(scan_step(op), dtype, prefix->exact, term) : term;
}

void bound_scan(const Node *node, const RangeArray *args, RangeArray *out) {
  const RangeArray *terms = &args[node->arg_count - 1];
  Strided arrays[] = {strided_for_scan(out->low, node), strided_for_scan(terms->low, node),
                      strided_for_scan(args->low, node)};
  int64_t length = out->low.sizes[node->as.scan.axis];
  Prefix prefix;
  EACH_ROW (c, arrays, 3)
    for (int64_t i = 0; i < c.length; i++, prefix.terms++) {
      if (i % length == 0)
        prefix = (Prefix){node->dtype, .growth = 1, .decay = 1, .rising = 1, .falling = 1};
      ranges_set(out, &AT(c, 0, i) - out->low.data,
                 next_result(node->op, &prefix, ranges_get(args, &AT(c, 2, i) - args->low.data),
                             ranges_get(terms, &AT(c, 1, i) - terms->low.data)));
    }
}
