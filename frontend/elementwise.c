// One elementwise op: promote the operands' dtypes, widen each to the type that the result is
// computed in, broadcast, and apply. Rounding waits for the end of the operator.
#include "frontend/elaborator.h"

typedef enum { CATEGORY_BOOL, CATEGORY_INTEGER, CATEGORY_FLOAT } Category;

// Whose say in promotion counts for more.
typedef enum { TIER_NUMBER, TIER_SCALAR, TIER_TENSOR, TIER_COUNT } Tier;

static Category category_of(DType dtype) {
  return dtype_is_float(dtype) ? CATEGORY_FLOAT
         : dtype == DTYPE_BOOL ? CATEGORY_BOOL
                               : CATEGORY_INTEGER;
}

static DType wider(DType a, DType b) {
  if (category_of(a) != category_of(b)) return category_of(a) > category_of(b) ? a : b;
  if (dtype_bytes(a) != dtype_bytes(b)) return dtype_bytes(a) > dtype_bytes(b) ? a : b;
  return a == b ? a : dtype_computed(a);
}

// PyTorch's rule: a lower tier has a say only if its category is higher.
DType promote(const Value *values, int count) {
  DType tiers[TIER_COUNT] = {DTYPE_BOOL, DTYPE_BOOL, DTYPE_BOOL};
  bool all_numbers = true;
  for (const Value *value = values; value < values + count; value++) {
    Tier tier = value->is_weak ? TIER_NUMBER : value->node->shape->rank ? TIER_TENSOR : TIER_SCALAR;
    tiers[tier] = wider(tiers[tier], value->dtype);
    all_numbers &= value->is_weak;
  }
  if (!all_numbers && tiers[TIER_NUMBER] == DTYPE_F64) tiers[TIER_NUMBER] = DTYPE_F32;
  DType dtype = tiers[TIER_TENSOR];
  if (category_of(tiers[TIER_SCALAR]) > category_of(dtype)) dtype = tiers[TIER_SCALAR];
  if (category_of(tiers[TIER_NUMBER]) > category_of(dtype)) dtype = tiers[TIER_NUMBER];
  return dtype;
}

static bool is_storage_type(DType dtype) {
  return dtype_is_float(dtype) && dtype_bytes(dtype) == 1;
}

void refuse_storage_type(Elaborator *e, Value value) {
  need_operand(e, value);
  if (is_storage_type(value.dtype))
    fail(e, "%s is a storage type; cast it before arithmetic, as in f32(x)",
         dtype_name(value.dtype));
}

// An operand as a node of the type that `common` is computed in.
static const Node *operand_node(Elaborator *e, Value value, DType common) {
  // Integers compute in their own type, so a wider scalar wraps on its way in.
  if (dtype_is_integer(common) && dtype_is_narrow(common) && value.dtype != common) {
    if (value.kind == VALUE_NUMBER)
      value.number = scalar_cast(value.number, value.dtype, common);
    else
      value = tensor_value(node_as(e, value, common), common);
  }
  return node_as(e, value, dtype_computed(common));
}

// A comparison sees each side as `common` would hold it, so that bf16(0.1) == 0.1.
static Value as_compared(Elaborator *e, Value value, DType common) {
  if (!dtype_is_float(common) || value.dtype == common) return value;
  if (value.kind == VALUE_NUMBER)
    return number_value(DTYPE_F64, scalar_cast(value.number, value.dtype, common));
  return rounded(e, tensor_value(node_as(e, value, common), common));
}

// A number that its tensor's integer type cannot hold wraps, as in PyTorch. That changes nothing
// in a sum or a mask, but makes nonsense of a comparison or a bound.
static Value check_fit(Elaborator *e, Op op, Value value, DType common) {
  if (!is_integer_number(value) || !dtype_is_integer(common)) return value;
  Value wrapped = number_value(DTYPE_I64, scalar_cast(value.number, DTYPE_I64, common));
  if (wrapped.number.integer == value.number.integer) return value;
  switch (op) {
  case OP_ADD:
  case OP_SUB:
  case OP_MUL:
  case OP_AND:
  case OP_OR:
  case OP_XOR: return value;
  case OP_MAXIMUM:
  case OP_MINIMUM:
  case OP_SELECT:
  case OP_POW:
    fail(e, "%s does not fit in %s; cast the tensor to a wider type", describe(e, value),
         dtype_name(common));
  default:
    report_warning(e, "%s does not fit in %s, and wraps to %s", describe(e, value),
                   dtype_name(common), describe(e, wrapped));
    return value;
  }
}

static _Noreturn void refuse_dtype(Elaborator *e, Op op, DType dtype) {
  const char *sign = e->span.source->text + e->span.begin;
  int length = (int)strcspn(sign, "( \n");
  if (length > (int)(e->span.end - e->span.begin)) length = (int)(e->span.end - e->span.begin);
  if (!report(e, "'%.*s' does not apply to %s", length, sign, dtype_name(dtype))) abandon(e);
  if (op == OP_XOR)
    diag_help(e->diagnostics, "'^' is exclusive or; for a power write '**'");
  else if (op == OP_AND || op == OP_OR)
    diag_help(e->diagnostics, "it binds tighter than a comparison; write (a > 0) %c (b > 0)",
              *sign);
  else if (dtype == DTYPE_BOOL)
    diag_help(e->diagnostics, "invert a mask with '~', or cast it, as in f32(mask)");
  abandon(e);
}

// The dtype that the op works in, given the operands' promoted one.
static DType working_dtype(Elaborator *e, Op op, DType dtype, bool on_numbers) {
  unsigned takes = op_info(op)->takes;
  if (takes == TAKES_FLOAT && !dtype_is_float(dtype)) return on_numbers ? DTYPE_F64 : DTYPE_F32;
  if (takes >> dtype_computed(dtype) & 1) return dtype;
  if (dtype == DTYPE_BOOL && on_numbers) return DTYPE_I64;
  bool keeps_truth = op == OP_ADD || op == OP_MUL || op == OP_MAXIMUM || op == OP_MINIMUM ||
                     op == OP_ABS || op == OP_SIGN || op_info(op)->gives == GIVES_BOOL;
  if (dtype != DTYPE_BOOL || !keeps_truth) refuse_dtype(e, op, dtype);
  return DTYPE_I32;
}

static bool is_inexact(Op op) {
  return (op >= OP_RSQRT && op <= OP_NORMAL_CDF) || op == OP_DIV_APPROX || op == OP_POW ||
         op == OP_ATAN2;
}

static const Node *broadcast_and_apply(Elaborator *e, Op op, DType dtype, const Node **nodes,
                                       int count, bool coarse) {
  Shape shape = *nodes[0]->shape;
  for (int i = 1; i < count; i++) shape = broadcast_shapes(e, &shape, nodes[i]->shape);
  for (int i = 0; i < count; i++) nodes[i] = broadcast_node(e, nodes[i], shape);
  Attributes as = blank_attributes();
  as.coarse = coarse;
  return add_node(e, op, dtype, &shape, nodes, count, &as);
}

Value apply(Elaborator *e, Op op, const Value *args, int count) {
  bool on_numbers = true;
  for (int i = 0; i < count; i++) {
    refuse_storage_type(e, args[i]);
    on_numbers &= args[i].is_weak;
  }
  DType promoted = promote(args, count);
  if (op >= OP_FLOOR && op <= OP_TRUNC && !dtype_is_float(promoted)) return args[0];
  DType common = working_dtype(e, op, promoted, on_numbers);
  if (op == OP_XOR && looks_like_power(e->span))
    report_warning(e, "'^' is exclusive or; for a power write '**', and for a mask hexadecimal");
  Value result = on_numbers ? fold_numbers(e, op, common, args, count) : (Value){0};
  if (result.kind != VALUE_UNSET) return result;

  const Node *nodes[3];
  for (int i = 0; i < count; i++) {
    Value arg = args[i];
    bool is_count = i == 1 && (op == OP_SHL || op == OP_SHR) && is_integer_number(arg);
    if (is_count && (uint64_t)arg.number.integer > 64) arg = integer_value(64);
    if (op >= OP_EQ && op <= OP_LE) arg = as_compared(e, arg, common);
    nodes[i] = operand_node(e, check_fit(e, op, arg, common), common);
  }
  DType dtype = op_info(op)->gives == GIVES_BOOL ? DTYPE_BOOL : common;
  bool coarse = is_inexact(op) && dtype_is_half(dtype);
  result =
      tensor_value(broadcast_and_apply(e, op, dtype_computed(dtype), nodes, count, coarse), dtype);
  result.is_weak = on_numbers;
  if (promoted == DTYPE_BOOL && dtype == DTYPE_I32)
    return tensor_value(node_as(e, result, DTYPE_BOOL), DTYPE_BOOL);
  return result;
}

static const Node *bitcast_node(Elaborator *e, const Node *node, DType dtype) {
  return add_node(e, OP_BITCAST, dtype, node->shape, &node, 1, NULL);
}

// By way of an integer, since between integers of one width a cast keeps the bits.
static Value bitcast(Elaborator *e, Value x, Value model) {
  need_operand(e, x);
  need_operand(e, model);
  DType from = x.is_weak && x.dtype == DTYPE_F64 ? DTYPE_F32 : x.dtype, to = model.dtype;
  if (dtype_bytes(from) != dtype_bytes(to)) {
    if (report(e, "the types must have one width, but %s has %d bits and %s has %d",
               dtype_name(from), 8 * dtype_bytes(from), dtype_name(to), 8 * dtype_bytes(to)))
      diag_help(e->diagnostics, "cast the value to a type of %d bits first", 8 * dtype_bytes(to));
    abandon(e);
  }
  const Node *node = node_as(e, x, from);
  if (from == to) return tensor_value(node, to);
  if (dtype_is_float(from)) node = bitcast_node(e, node, dtype_of_bits(from));
  node = node_as(e, tensor_value(node, node->dtype), dtype_is_float(to) ? dtype_of_bits(to) : to);
  return tensor_value(dtype_is_float(to) ? bitcast_node(e, node, to) : node, to);
}

Value build_elementwise(Elaborator *e, Call call) {
  if (call.op == OP_BITCAST) return bitcast(e, call.args[0], call.args[1]);
  return apply(e, call.op, call.args, call.count);
}

Value build_where(Elaborator *e, Call call) {
  Value condition = call.args[0];
  const Value *choices = call.args + 1;
  for (int i = 0; i < 3; i++) need_operand(e, call.args[i]);
  if (condition.dtype != DTYPE_BOOL)
    fail(e, "the condition must be bool, such as x > 0, but it is %s", describe(e, condition));
  DType common = promote(choices, 2);
  bool on_numbers = condition.is_weak && choices[0].is_weak && choices[1].is_weak;
  if (condition.kind == VALUE_NUMBER && on_numbers) {
    Value chosen = choices[!condition.number.integer];
    if (chosen.dtype == common) return chosen;
    if (chosen.kind == VALUE_NUMBER)
      return number_value(common, scalar_cast(chosen.number, chosen.dtype, common));
  }
  if (!on_numbers && choices[0].is_weak && choices[1].is_weak && common == DTYPE_F64)
    common = DTYPE_F32;

  // A choice needs no arithmetic, so where it is the whole operator it needs no widening.
  const Node *nodes[3] = {node_as(e, condition, DTYPE_BOOL)};
  for (int i = 0; i < 2; i++) {
    Value choice = check_fit(e, OP_SELECT, choices[i], common);
    nodes[i + 1] =
        e->in_prelude_body ? operand_node(e, choice, common) : node_as(e, choice, common);
  }
  Value result =
      tensor_value(broadcast_and_apply(e, OP_SELECT, nodes[1]->dtype, nodes, 3, false), common);
  result.is_weak = on_numbers;
  return result;
}

// The dtype is the function's own, or its second argument.
Value build_cast(Elaborator *e, Call call) {
  DType dtype = call.count == 2 ? as_dtype(e, call.args[1]) : call.dtype;
  Value x = call.args[0], cast = tensor_value(node_as(e, x, dtype), dtype);
  if (x.dtype == dtype && !x.is_weak) cast.variable = x.variable;
  return cast;
}
