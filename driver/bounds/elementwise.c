#include "driver/bounds/elementwise.h"

#include <float.h>

#include "driver/bounds/arithmetic.h"

enum { FUNCTION_ULPS = 4, ACTIVATION_ULPS = 8, SOFTMAX_ULPS = 34 };

// What is the same for all of a node's elements.
typedef struct {
  const Node *node;
  DType operands;
  double relative, absolute; // The error before rounding. 0 for a correctly rounded op.
  bool may_stay_unrounded;
  bool is_square, is_exponential;
  bool is_step; // It gives a float from a coarse grid.
} Rule;

static double allowed_ulps(const Node *node, bool fast_math) {
  if (!dtype_is_float(node->dtype)) return 0;
  switch (node->op) {
  case OP_DIV:
  case OP_SQRT: return fast_math ? FUNCTION_ULPS : 0;
  case OP_MOD:
  case OP_FMOD: return 0;
  case OP_FMA: // The reference rounds it twice.
  case OP_FLOORDIV: return 1;
  case OP_EXP_NONPOSITIVE: return SOFTMAX_ULPS;
  case OP_SIGMOID:
  case OP_NORMAL_CDF: return ACTIVATION_ULPS;
  default: return op_info(node->op)->instructions > 3 ? FUNCTION_ULPS : 0;
  }
}

static Rule rule_of(const Node *node, bool fast_math) {
  Op op = node->op;
  DType dtype = node->dtype;
  bool is_real = dtype_is_float(dtype);
  Rule rule = {.node = node,
               .operands = node->args[node->arg_count - 1]->dtype,
               .relative = 2 * unit_roundoff(dtype) * allowed_ulps(node, fast_math),
               // gelu may be off by 4 ulp of x where x < 0.
               .absolute = op == OP_NORMAL_CDF ? 8 * unit_roundoff(dtype) : negligible(dtype),
               .may_stay_unrounded =
                   fast_math && is_real && op != OP_BITCAST && (op != OP_CAST || node->as.implicit),
               .is_square = is_real && op == OP_MUL && node->args[0] == node->args[1],
               .is_exponential = op == OP_EXP || op == OP_EXP2 || op == OP_EXP_NONPOSITIVE,
               .is_step = is_real && (op == OP_FLOOR || op == OP_CEIL || op == OP_ROUND ||
                                      op == OP_TRUNC || op == OP_SIGN || op == OP_FLOORDIV ||
                                      (op == OP_CAST && dtype_bytes(dtype) == 1))};
  // A 16-bit result may come from a cheaper formula, and the reference's own f64 is inexact.
  if (rule.relative > 0)
    rule.relative = node->as.coarse && op != OP_FMA ? 0x1p-10 : rule.relative + 0x1p-50;
  return rule;
}

bool elementwise_is_exact(const Node *node, bool fast_math) {
  Rule rule = rule_of(node, fast_math);
  return rule.relative == 0 && !rule.may_stay_unrounded;
}

bool elementwise_jumps(const Node *node) {
  return rule_of(node, false).is_step || node->op == OP_MOD || node->op == OP_FMOD ||
         node->op == OP_COPYSIGN;
}

static Range with_error(const Rule *rule, Range exact, Range arg) {
  Op op = rule->node->op;
  DType dtype = rule->node->dtype;
  double relative = rule->relative;
  if (op == OP_FLOORDIV && range_magnitude(exact) < 0x1p21) return exact;
  if (rule->is_exponential && (arg.high.real == -INFINITY || range_magnitude(arg) == 0))
    return exact;
  // A softmax may also lose what rounding x - max costs.
  if (op == OP_EXP_NONPOSITIVE)
    relative += 2 * unit_roundoff(dtype) * (arg.low.real > -1000 ? fabs(arg.low.real) : 1000);
  Range range = range_widened(exact, relative, rule->absolute, dtype);
  // Exponentials underflow gradually.
  if ((rule->is_exponential || op == OP_SIGMOID) && range.low.real <= 0)
    range.low.real =
        rule->is_exponential && dtype == DTYPE_F32 && exact.low.real >= 1e-44 ? FLT_TRUE_MIN : 0;
  return range;
}

static Range range_of_rule(const Rule *rule, const Range *args) {
  Op op = rule->node->op;
  DType dtype = rule->node->dtype;
  if (op == OP_COPY) return args[0];
  if (op == OP_SELECT) return args[args[0].low.integer ? 1 : 2];
  if (op == OP_BITCAST) return range_of_bitcast(args[0], rule->operands, dtype);
  if (op == OP_CAST) {
    Range cast = range_of_cast(args[0], rule->operands, dtype);
    if (!rule->may_stay_unrounded) return cast;
    return range_hull(cast, range_of_cast(args[0], rule->operands, DTYPE_F64), dtype);
  }
  Range exact = range_of_op(op, rule->operands, args);
  if (!dtype_is_float(dtype) || range_is_anything(exact, dtype)) return exact;
  Range range = rule->relative > 0 ? with_error(rule, exact, args[0]) : range_rounded(exact, dtype);
  if (rule->may_stay_unrounded) {
    range = range_hull(range, exact, dtype);
    // A contracted product of f64s has more bits than the reference's.
    if (op == OP_MUL) range = range_widened(range, 0x1p-52, 0, DTYPE_F64);
  }
  if (rule->is_square && signbit(range.low.real) && !isnan(range.low.real)) range.low.real = 0;
  return range;
}

// Adds the points of the step's grid that lie strictly between two others, if they are few.
static bool add_steps_between(const Rule *rule, double low, double high, Branches *steps) {
  Scalar middle = {.real = low / 2 + high / 2};
  double step = rule->node->op == OP_CAST ? scalar_cast(middle, DTYPE_F64, rule->node->dtype).real
                                          : nearbyint(middle.real);
  if (!(low < step && step < high)) return true;
  if (steps->count == MOST_BRANCHES) return false;
  steps->ranges[steps->count++] = range_real(step, step);
  return add_steps_between(rule, low, step, steps) && add_steps_between(rule, step, high, steps);
}

static void add_result(const Rule *rule, Range result, Branches *out) {
  Branches steps = {2, {range_point(result.low), range_point(result.high)}};
  if (!rule->is_step || !range_is_finite(result) ||
      !add_steps_between(rule, result.low.real, result.high.real, &steps)) {
    branches_add(out, result, rule->node->dtype);
    return;
  }
  for (int i = 0; i < steps.count; i++) {
    bool is_unsigned_zero = steps.ranges[i].low.real == 0 && !range_is_point(result);
    branches_add(out, is_unsigned_zero ? range_real(-0.0, 0) : steps.ranges[i], rule->node->dtype);
  }
}

// A remainder whose dividend may pass one multiple of the divisor is near one end or the other.
static bool add_wrapped_remainder(const Rule *rule, const Range *args, Branches *out) {
  if (!range_is_finite(args[0]) || !range_is_finite(args[1]) || !range_is_point(args[1]) ||
      !(args[0].high.real - args[0].low.real < fabs(args[1].low.real)))
    return false;
  Range first = range_of_rule(rule, (Range[]){range_point(args[0].low), args[1]});
  Range last = range_of_rule(rule, (Range[]){range_point(args[0].high), args[1]});
  if (first.low.real <= last.high.real) return false;
  Range divisor = args[1];
  if (rule->node->op == OP_FMOD)
    divisor.low.real = divisor.high.real = copysign(divisor.low.real, args[0].low.real);
  Range whole = range_hull(range_real(-0.0, 0), divisor, DTYPE_F64);
  branches_add(out, range_hull(first, range_point(whole.high), DTYPE_F64), DTYPE_F64);
  branches_add(out, range_hull(last, range_point(whole.low), DTYPE_F64), DTYPE_F64);
  branches_add(out, range_real(-0.0, 0), DTYPE_F64);
  return true;
}

// A root, a logarithm or a quotient of what may be zero is bounded on each side of zero.
static bool add_each_side_of_zero(const Rule *rule, const Range *args, Branches *out) {
  Op op = rule->node->op;
  int split = op == OP_DIV || op == OP_DIV_APPROX;
  Range whole = args[split];
  if (!dtype_is_float(rule->operands) || op == OP_SELECT || !range_is_finite(whole) ||
      !signbit(whole.low.real) || signbit(whole.high.real))
    return false;
  const Range sides[] = {range_real(whole.low.real, -DBL_TRUE_MIN), range_real(-0.0, -0.0),
                         range_real(0, whole.high.real)};
  for (int side = whole.low.real == 0; side < COUNT_OF(sides); side++) {
    Range part[] = {args[0], args[1], args[2]};
    part[split] = sides[side];
    if (rule->is_square) part[1] = part[0];
    branches_add(out, range_of_rule(rule, part), rule->node->dtype);
  }
  return true;
}

static void add_branches(const Rule *rule, const Range *args, Branches *out) {
  DType dtype = rule->node->dtype;
  Op op = rule->node->op;
  if ((op == OP_MOD || op == OP_FMOD) && dtype_is_float(dtype) &&
      add_wrapped_remainder(rule, args, out))
    return;
  Range result = range_of_rule(rule, args);
  if (dtype_is_float(dtype) && range_is_anything(result, dtype) &&
      add_each_side_of_zero(rule, args, out))
    return;
  add_result(rule, result, out);
}

// Tries each branch of each operand. An operand that stands twice takes the same branch twice.
static void bound_branches(const Rule *rule, const RangeArray *args, const int64_t *offsets,
                           RangeArray *out, int64_t offset) {
  const Node *node = rule->node;
  Branches each[3], result;
  each[1].count = each[2].count = 1;
  each[1].ranges[0] = each[2].ranges[0] = (Range){0};
  result.count = 0;
  for (int i = 0; i < node->arg_count; i++) ranges_get_branches(&args[i], offsets[i], &each[i]);
  bool repeats = node->arg_count > 1 && node->args[0] == node->args[1];
  for (int i = 0; i < each[0].count; i++)
    for (int j = 0; j < each[1].count; j++)
      for (int k = 0; k < each[2].count && (!repeats || i == j); k++)
        add_branches(rule, (Range[]){each[0].ranges[i], each[1].ranges[j], each[2].ranges[k]},
                     &result);
  ranges_set_branches(out, offset, &result);
}

static void bound_points(const Node *node, const RangeArray *args, RangeArray *out) {
  Strided values[3];
  for (int i = 0; i < node->arg_count; i++) values[i] = args[i].low;
  strided_elementwise(node, &out->low, values);
  if (node->dtype != DTYPE_F32 || node->op == OP_CAST) return;
  for (int64_t i = 0, elements = strided_elements(&out->low); i < elements; i++)
    out->low.data[i].real = (float)out->low.data[i].real;
}

void bound_elementwise(const Node *node, bool fast_math, const RangeArray *args, RangeArray *out) {
  Rule rule = rule_of(node, fast_math);
  int count = node->arg_count;
  // These may tell apart two zeros or two NaNs, of which a device may have either.
  bool points = elementwise_is_exact(node, fast_math) && node->op != OP_MAXIMUM &&
                node->op != OP_MINIMUM && node->op != OP_COPYSIGN && node->op != OP_BITCAST;
  Strided arrays[MOST_ARRAYS] = {out->low};
  for (int i = 0; i < count; i++) {
    arrays[i + 1] = args[i].low;
    points &= ranges_are_points(&args[i]);
  }
  if (points) {
    bound_points(node, args, out);
    return;
  }
  bool may_jump = elementwise_jumps(node);
  Range ranges[3] = {0};
  int64_t offsets[3] = {0}, offset = 0;
  EACH_ROW (c, arrays, count + 1)
    for (int64_t i = 0; i < c.length; i++, offset++) {
      bool branches = false;
      for (int arg = 0; arg < count; arg++) {
        offsets[arg] = &AT(c, arg + 1, i) - args[arg].low.data;
        ranges[arg] = ranges_get(&args[arg], offsets[arg]);
        branches |= ranges_branch_at(&args[arg], offsets[arg]);
      }
      Range result = range_of_rule(&rule, ranges);
      if (branches || (may_jump && !range_is_point(result)) || range_is_anything(result, DTYPE_F64))
        bound_branches(&rule, args, offsets, out, offset);
      else
        ranges_set(out, offset, result);
    }
}
