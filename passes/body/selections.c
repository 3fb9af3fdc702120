// A selection knows nothing of dtypes, NaN or ties. It ranks keys that all differ, and from which
// the terms can be had again.
#include "passes/body/selections.h"

#define OP(op, ...) VALUE_OP_OF(builder, OP_##op, __VA_ARGS__)

enum { MOST_WRITTEN_OUT = 8, MOST_COMPARISONS = 128, WIDEST_SPAN = 4 };

static const Value *integer(Builder *builder, DType type, int64_t value) {
  return value_constant(builder, type, (Scalar){.integer = value});
}

static const Value *sign_bit(Builder *builder, DType type) {
  return integer(builder, type, type == DTYPE_I32 ? INT32_MIN : INT64_MIN);
}

static const Value *is_negative(Builder *builder, const Value *value) {
  return OP(LT, value, integer(builder, value->type, 0));
}

// From a sign and a magnitude to two's complement, or back.
static const Value *recoded(Builder *builder, const Value *bits, const Value *negative) {
  return OP(SELECT, negative, OP(SUB, sign_bit(builder, bits->type), bits), bits);
}

Key key_of(Builder *builder, const Value *term, const Expr *position) {
  const Value *at = value_index(builder, DTYPE_I32, position);
  const Value *tie = at->kind == VALUE_CONSTANT
                         ? integer(builder, DTYPE_I32, INT32_MAX - 2 * at->constant.integer)
                         : OP(SUB, integer(builder, DTYPE_I32, INT32_MAX), OP(ADD, at, at));
  if (!dtype_is_float(term->type)) return (Key){term, tie};
  const Value *bits = value_bitcast(builder, term, term->type, dtype_of_bits(term->type));
  const Value *quiet_nan =
      integer(builder, bits->type, bits->type == DTYPE_I32 ? 0x7fc00000 : 0x7ff8000000000000);
  const Value *order = recoded(builder, bits, is_negative(builder, bits));
  order = OP(SELECT, OP(ISNAN, term), quiet_nan, order);
  const Value *is_negative_zero = OP(EQ, bits, sign_bit(builder, bits->type));
  return (Key){order, OP(SUB, tie, value_cast(builder, is_negative_zero, DTYPE_I32))};
}

const Value *key_term(Builder *builder, Key key, DType type) {
  if (!dtype_is_float(type)) return key.order;
  const Value *lowest_bit = OP(AND, key.tie, integer(builder, DTYPE_I32, 1));
  const Value *is_negative_zero = OP(EQ, lowest_bit, integer(builder, DTYPE_I32, 0));
  const Value *negative = OP(OR, is_negative(builder, key.order), is_negative_zero);
  return value_bitcast(builder, recoded(builder, key.order, negative), key.order->type, type);
}

const Value *key_position(Builder *builder, Key key) {
  const Value *half = OP(SHR, key.tie, integer(builder, DTYPE_I32, 1));
  return value_cast(builder, OP(SUB, integer(builder, DTYPE_I32, INT32_MAX / 2), half), DTYPE_I64);
}

// The reducer takes a key as two or three i32 words, and compares them from the first.
Key key_selected(Builder *builder, Key each, const Expr *k, const Expr *rank) {
  bool wide = each.order->type == DTYPE_I64;
  const Value *words[] = {each.order, each.tie, each.tie};
  if (wide) {
    words[0] = value_cast(builder, OP(SHR, each.order, integer(builder, DTYPE_I64, 32)), DTYPE_I32);
    const Value *low = value_cast(builder, each.order, DTYPE_I32);
    words[1] = OP(XOR, low, sign_bit(builder, DTYPE_I32));
  }
  const Value *selection = value_add(builder, (Value){.kind = VALUE_REDUCE,
                                                      .type = DTYPE_I32,
                                                      .narrow = DTYPE_I32,
                                                      .axes = axes_set(builder->body->parallel),
                                                      .arg_count = 2 + wide,
                                                      .args = words,
                                                      .reducer = REDUCER_TOP + wide,
                                                      .over = axes_set(builder->body->reduced),
                                                      .selected = k});
  for (int word = 0; word < selection->arg_count; word++)
    words[word] = value_add(builder, (Value){.kind = VALUE_RANKED,
                                             .type = DTYPE_I32,
                                             .narrow = DTYPE_I32,
                                             .arg_count = 1,
                                             .args = &selection,
                                             .index = rank,
                                             .constant = {.integer = word}});
  if (!wide) return (Key){words[0], words[1]};
  const Value *high = value_cast(builder, words[0], DTYPE_I64);
  high = OP(SHL, high, integer(builder, DTYPE_I64, 32));
  const Value *low = value_cast(builder, words[1], DTYPE_I64);
  return (Key){OP(ADD, high, OP(SUB, low, integer(builder, DTYPE_I64, INT32_MIN))), words[2]};
}

bool selection_is_written_out(const Node *selection, TargetKind target) {
  const Shape *shape = selection->args[0]->shape;
  int axis = __builtin_ctz(selection->as.axes), last = (int)shape->rank - 1;
  const Expr *length = shape->sizes[axis], *k = selection->shape->sizes[axis];
  while (last > axis && expr_is(shape->sizes[last], 1)) last--;
  // A GPU's threads would each read a few bytes of many sectors.
  int longest = target == TARGET_CUDA && axis == last ? WIDEST_SPAN : LONGEST_WRITTEN_OUT;
  return expr_is_constant(length) && expr_is_constant(k) && length->constant <= longest &&
         k->constant <= MOST_WRITTEN_OUT && length->constant * k->constant <= MOST_COMPARISONS;
}

static Key key_where(Builder *builder, const Value *condition, Key a, Key b) {
  return (Key){OP(SELECT, condition, a.order, b.order), OP(SELECT, condition, a.tie, b.tie)};
}

// An insertion sort, in which a key goes after its equals.
Key key_among(Builder *builder, const Key *keys, int count, int k, const Expr *rank) {
  Key best[MOST_WRITTEN_OUT] = {0};
  for (int i = 0; i < count; i++) {
    Key arriving = keys[i];
    for (int place = 0; place < k && place < i; place++) {
      Key held = best[place];
      const Value *beaten = OP(LT, held.order, keys[i].order);
      best[place] = key_where(builder, beaten, arriving, held);
      arriving = key_where(builder, beaten, held, keys[i]);
    }
    if (i < k) best[i] = arriving;
  }
  Key found = best[k - 1];
  for (int place = k - 2; place >= 0; place--) {
    const Expr *ahead = expr_sub(builder->algebra, expr_constant(builder->algebra, place), rank);
    found = key_where(builder, value_test(builder, ahead), best[place], found);
  }
  return found;
}
