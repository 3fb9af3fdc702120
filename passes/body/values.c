#include "passes/body/values.h"

#include <math.h>
#include <string.h>

#include "ir/interpreter.h"
#include "passes/body/narrowing.h"

static const Expr *unguarded(void *algebra, const Atom *atom) {
  return atom->kind == ATOM_GUARDED ? expr_rewrite(algebra, atom->inner, unguarded, algebra) : NULL;
}

static const Expr *unwrap(Algebra *algebra, const Expr *index) {
  return expr_has(index, ATOM_GUARDED) ? expr_rewrite(algebra, index, unguarded, algebra) : index;
}

// What an index brings with it.
typedef struct {
  Builder *builder;
  Values args;
  ARRAY(const Expr *) guards;
} Needs;

static void need_guard(Needs *needs, const Expr *guard) {
  if (expr_never_negative(needs->builder->algebra, guard)) return;
  ARRAY_EACH (known, needs->guards) {
    if (*known == guard) return;
  }
  ARRAY_PUSH(needs->builder->arena, needs->guards, guard);
}

static void need_guards(void *context, const Atom *atom) {
  Needs *needs = context;
  Algebra *algebra = needs->builder->algebra;
  if (atom->kind != ATOM_GUARDED) return;
  const Expr *inner = unwrap(algebra, atom->inner);
  need_guard(needs, inner);
  need_guard(needs, expr_sub(algebra, expr_plus(algebra, atom->extent, -1), inner));
}

static void need_loaded(void *context, const Atom *atom) {
  Needs *needs = context;
  if (atom->kind == ATOM_VALUE)
    ARRAY_PUSH(needs->builder->arena, needs->args, needs->builder->body->values.items[atom->slot]);
}

static void resolve_index(Builder *builder, Value *value) {
  if (!expr_has(value->index, ATOM_GUARDED) && !expr_has(value->index, ATOM_VALUE)) return;
  Needs needs = {.builder = builder};
  for (int i = 0; i < value->arg_count; i++) ARRAY_PUSH(builder->arena, needs.args, value->args[i]);
  expr_each_atom(value->index, need_loaded, &needs);
  if (value_is_access(value) || value->kind == VALUE_CHECK || value->kind == VALUE_RANKED)
    expr_each_atom(value->index, need_guards, &needs);
  value->index = unwrap(builder->algebra, value->index);
  value->args = needs.args.items;
  value->arg_count = needs.args.count;
  value->guards = needs.guards.items;
  value->guard_count = needs.guards.count;
}

static void **interned_slot(Builder *builder, const Value *value) {
  enum { FIXED = 6, USUAL = 16 };
  int64_t usual[USUAL];
  int length = FIXED + value->arg_count + value->guard_count;
  int64_t *key = length <= USUAL ? usual : NEW_ARRAY(builder->arena, int64_t, length);
  key[0] = (int64_t)value->kind | value->type << 4 | value->narrow << 8 | value->reducer << 12 |
           value->coarse << 18 | value->is_carry << 19 | value->op << 20;
  key[1] = value->axes | (int64_t)value->over << 32;
  key[2] = (int64_t)(intptr_t)(value->index ? value->index : value->selected);
  key[3] = (int64_t)(intptr_t)value->node;
  key[4] = (int64_t)(intptr_t)value->callee;
  key[5] = value->constant.integer;
  for (int i = 0; i < value->arg_count; i++) key[FIXED + i] = value->args[i]->id;
  for (int i = 0; i < value->guard_count; i++) key[length - 1 - i] = -value->guards[i]->id;
  return map_slot(builder->scratch, &builder->interned, key, sizeof *key * (size_t)length);
}

// Hardware arithmetic passes on a NaN's bits, or makes the default NaN.
static bool has_canonical_nan(const Value *value) {
  static const bool passes_on[OP_COUNT] = {
      [OP_ADD] = true,        [OP_SUB] = true,     [OP_MUL] = true,     [OP_DIV] = true,
      [OP_DIV_APPROX] = true, [OP_FMA] = true,     [OP_NEG] = true,     [OP_ABS] = true,
      [OP_SQRT] = true,       [OP_RSQRT] = true,   [OP_EXP] = true,     [OP_EXP_NONPOSITIVE] = true,
      [OP_SIGMOID] = true,    [OP_MAXIMUM] = true, [OP_MINIMUM] = true, [OP_SELECT] = true,
      [OP_CAST] = true};
  if (!dtype_is_float(value->type) || value->narrow == DTYPE_BF16) return true;
  if (value->kind == VALUE_CONSTANT || value->kind == VALUE_RANDOM) return true;
  bool canonical_nan = value->type == DTYPE_F32 && value->narrow == DTYPE_F32 &&
                       value->kind != VALUE_LOAD && value->kind != VALUE_SCAN &&
                       (value->kind != VALUE_OP || passes_on[value->op]);
  for (int i = 0; i < value->arg_count; i++) canonical_nan &= value->args[i]->canonical_nan;
  return canonical_nan;
}

static const Value *add_resolved(Builder *builder, Value value) {
  void **slot = interned_slot(builder, &value);
  if (*slot) return *slot;
  if (value.index && value.kind != VALUE_CHECK) value.axes |= value.index->variables;
  if (value.kind == VALUE_CHECK) value.index = NULL;
  for (int i = 0; i < value.guard_count; i++) value.axes |= value.guards[i]->variables;
  for (int i = 0; i < value.arg_count; i++) {
    if (value.kind != VALUE_REDUCE) value.axes |= value.args[i]->axes;
    if (value.args[i]->phase > value.phase) value.phase = value.args[i]->phase;
    value.needs_grid_reduction |= value.args[i]->needs_grid_reduction;
  }
  // A carry is read while it runs, unless its row is in chunks that must first all be summed.
  if (reduces_row(builder->body, &value) && (!value.is_carry || builder->form == FORM_CHUNKED))
    value.phase++;
  value.canonical_nan = has_canonical_nan(&value);
  value.magnitude = magnitude_of(&value);
  value.id = builder->body->values.count;
  value.origin = builder->origin;
  if (value.arg_count)
    value.args =
        arena_copy(builder->arena, value.args, sizeof *value.args * (size_t)value.arg_count);
  const Value *made = *slot = arena_copy(builder->arena, &value, sizeof value);
  ARRAY_PUSH(builder->arena, builder->body->values, made);
  return made;
}

const Value *value_add(Builder *builder, Value value) {
  if (value.index) resolve_index(builder, &value);
  return add_resolved(builder, value);
}

const Value *value_constant(Builder *builder, DType dtype, Scalar constant) {
  DType type = dtype_computed(dtype);
  return value_add(
      builder, (Value){.kind = VALUE_CONSTANT, .type = type, .narrow = type, .constant = constant});
}

const Value *value_index(Builder *builder, DType type, const Expr *index) {
  if (expr_is_constant(index))
    return value_constant(builder, type, (Scalar){.integer = index->constant});
  return value_add(builder,
                   (Value){.kind = VALUE_INDEX, .type = type, .narrow = type, .index = index});
}

const Value *value_test(Builder *builder, const Expr *index) {
  bool passes = expr_never_negative(builder->algebra, index);
  if (passes || expr_always_negative(builder->algebra, index))
    return value_constant(builder, DTYPE_BOOL, (Scalar){.integer = passes});
  return value_add(
      builder,
      (Value){.kind = VALUE_TEST, .type = DTYPE_BOOL, .narrow = DTYPE_BOOL, .index = index});
}

static bool fits(const Value *value, DType dtype) {
  if (value->type != dtype_computed(dtype)) return false;
  if (value->narrow == dtype || value->type == dtype) return true;
  return value->kind == VALUE_CONSTANT &&
         scalar_cast(value->constant, value->type, dtype).integer == value->constant.integer;
}

// The bits of a loaded byte that this value is, if shifts and masks are all that made it.
static bool is_bit_field(const Value *value, const Value **byte, int *shift, int *width) {
  if (value->kind == VALUE_LOAD && value->narrow == DTYPE_U8) {
    *byte = value;
    *shift = 0;
    *width = 8;
    return true;
  }
  if (value->kind != VALUE_OP || (value->op != OP_SHR && value->op != OP_AND) ||
      value->args[1]->kind != VALUE_CONSTANT)
    return false;
  int64_t number = value->args[1]->constant.integer;
  if (number < 1 || !is_bit_field(value->args[0], byte, shift, width)) return false;
  int kept = value->op == OP_SHR     ? (number < *width ? *width - (int)number : 0)
             : number & (number + 1) ? 0
                                     : __builtin_popcountll((uint64_t)number);
  if (value->op == OP_SHR && kept) *shift += (int)number;
  if (kept < *width) *width = kept;
  return kept > 0;
}

static const char unpack_field[] = "f32_from_field";

// A quantised weight becomes a float, less its zero point, in two instructions rather than four.
static const Value *field_as_float(Builder *builder, const Value *field) {
  const Value *byte;
  int shift, width;
  if (!is_bit_field(field, &byte, &shift, &width)) return NULL;
  const Value *args[] = {byte, value_constant(builder, DTYPE_I32, (Scalar){.integer = shift}),
                         value_constant(builder, DTYPE_I32, (Scalar){.integer = width}),
                         value_constant(builder, DTYPE_F32, (Scalar){0})};
  return value_call(builder, unpack_field, DTYPE_F32, COUNT_OF(args), args);
}

static const Value *fold_zero_point(Builder *builder, Op op, const Value *const *args) {
  if (op != OP_SUB || args[0]->callee != unpack_field || args[0]->args[3]->constant.real != 0 ||
      args[1]->kind != VALUE_CONSTANT)
    return NULL;
  double point = args[1]->constant.real;
  if (!(point >= 1 && point <= UINT8_MAX) || point != (int)point) return NULL;
  const Value *const *field = args[0]->args;
  return value_call(builder, unpack_field, DTYPE_F32, 4,
                    (const Value *[]){field[0], field[1], field[2], args[1]});
}

// A value that is one of two constants, as a mask is however it was spelled.
typedef struct {
  const Value *condition;
  Scalar arms[2];
} Choice;

static bool is_choice(const Value *value, Choice *choice) {
  if (value->kind != VALUE_OP) return false;
  const Value *const *args = value->args;
  if (value->op == OP_CAST && args[0]->type == DTYPE_BOOL) {
    *choice = (Choice){args[0], {scalar_cast((Scalar){.integer = 1}, DTYPE_BOOL, value->narrow)}};
    return true;
  }
  if (value->op != OP_SELECT || args[1]->kind != VALUE_CONSTANT || args[2]->kind != VALUE_CONSTANT)
    return false;
  *choice = (Choice){args[0], {args[1]->constant, args[2]->constant}};
  return true;
}

// Its arms have the type `from`, and are cast. Returns NULL for a NaN, whose bits a constant loses.
static const Value *value_of_choice(Builder *builder, Choice choice, DType from, DType to) {
  const Value *arms[2];
  for (int i = 0; i < 2; i++) {
    if (dtype_is_float(from) && isnan(choice.arms[i].real)) return NULL;
    arms[i] = value_constant(builder, to, scalar_cast(choice.arms[i], from, to));
  }
  if (to != DTYPE_BOOL || arms[0] == arms[1])
    return VALUE_OP_OF(builder, OP_SELECT, choice.condition, arms[0], arms[1]);
  return arms[0]->constant.integer ? choice.condition
                                   : VALUE_OP_OF(builder, OP_NOT, choice.condition);
}

// (1 - mask) * -1e9 and mask == 0 are worked out for each arm. C's operators round only once.
static const Value *fold_choice(Builder *builder, Op op, const Value *const *args) {
  const OpInfo *info = op_info(op);
  int own = info->arity == 2 && args[0]->kind == VALUE_CONSTANT;
  Choice choice;
  if (!info->infix || !is_choice(args[own], &choice) ||
      (info->arity == 2 && args[!own]->kind != VALUE_CONSTANT))
    return NULL;
  DType type = args[0]->type, result = info->gives == GIVES_BOOL ? DTYPE_BOOL : type;
  for (int i = 0; i < 2; i++) {
    Scalar operands[] = {args[0]->constant, args[info->arity - 1]->constant};
    operands[own] = choice.arms[i];
    choice.arms[i] = evaluate_op(op, type, operands);
  }
  return value_of_choice(builder, choice, result == DTYPE_F32 ? DTYPE_F64 : result, result);
}

const Value *value_cast(Builder *builder, const Value *value, DType dtype) {
  // An f8e5m2 in memory may be infinite, which a cast to that type saturates.
  if (fits(value, dtype) && dtype != DTYPE_F8E5M2) return value;
  if (before_widening(value)) return value_cast(builder, before_widening(value), dtype);
  Choice choice;
  const Value *chosen =
      is_choice(value, &choice) ? value_of_choice(builder, choice, value->type, dtype) : NULL;
  if (chosen) return chosen;
  const Value *unpacked =
      dtype == DTYPE_F32 && builder->target == TARGET_CUDA ? field_as_float(builder, value) : NULL;
  if (unpacked) return unpacked;
  if (value->kind == VALUE_CONSTANT)
    return value_constant(builder, dtype, scalar_cast(value->constant, value->type, dtype));
  return value_add(builder, (Value){.kind = VALUE_OP,
                                    .op = OP_CAST,
                                    .type = dtype_computed(dtype),
                                    .narrow = dtype,
                                    .arg_count = 1,
                                    .args = &value});
}

static const struct {
  const char *to_bits, *from_bits;
} bitcasts[DTYPE_COUNT] = {[DTYPE_F8E4M3] = {"bits_of_f8e4m3", "f8e4m3_of_bits"},
                           [DTYPE_F8E5M2] = {"bits_of_f8e5m2", "f8e5m2_of_bits"},
                           [DTYPE_F16] = {"bits_of_f16", "f16_of_bits"},
                           [DTYPE_BF16] = {"bits_of_bf16", "bf16_of_bits"},
                           [DTYPE_F32] = {"bits_of_f32", "f32_of_bits"},
                           [DTYPE_F64] = {"bits_of_f64", "f64_of_bits"}};

static const Value *reinterpreted(Builder *builder, const char *callee, const Value *value,
                                  DType dtype) {
  return value_add(builder, (Value){.kind = VALUE_CALL,
                                    .callee = callee,
                                    .type = dtype_computed(dtype),
                                    .narrow = dtype,
                                    .arg_count = 1,
                                    .args = &value});
}

// Widening a narrow float may change a NaN, so its bits come from before that where they can: from
// memory, or from the integer that it was made of. Returns NULL if it was computed.
static const Value *original_bits(Builder *builder, const Value *value, DType dtype) {
  DType bits = dtype_of_bits(dtype);
  if (value->callee == bitcasts[dtype].from_bits) return value->args[0];
  if (value->kind == VALUE_CONSTANT)
    return value_constant(builder, bits, scalar_bitcast(value->constant, dtype, bits));
  if (!dtype_is_narrow(dtype) || value->narrow != dtype) return NULL;
  if (value->kind == VALUE_LOAD) {
    Value load = *value;
    load.type = dtype_computed(bits);
    load.narrow = bits;
    return add_resolved(builder, load);
  }
  if (value->kind != VALUE_OP || value->op != OP_SELECT) return NULL;
  // Choices may share their parts, which are walked only once.
  int key[] = {value->id, (int)dtype};
  const Value *chosen = map_get(&builder->interned, key, sizeof key);
  if (chosen) return chosen;
  const Value *first = value_bitcast(builder, value->args[1], dtype, bits);
  const Value *second = value_bitcast(builder, value->args[2], dtype, bits);
  chosen = VALUE_OP_OF(builder, OP_SELECT, value->args[0], first, second);
  return *map_slot(builder->scratch, &builder->interned, key, sizeof key) = (void *)chosen;
}

const Value *value_bitcast(Builder *builder, const Value *value, DType from, DType to) {
  if (dtype_is_float(to)) return reinterpreted(builder, bitcasts[to].from_bits, value, to);
  const Value *bits = original_bits(builder, value, from);
  return bits ? bits : reinterpreted(builder, bitcasts[from].to_bits, value, to);
}

// The value as an index, if it is one and is modest enough that arithmetic on it cannot overflow.
static const Expr *as_index(Builder *builder, const Value *value) {
  enum { MODEST = 1 << 24 };
  if (value->type != DTYPE_I64) return NULL;
  const Expr *index = value->kind == VALUE_CONSTANT
                          ? expr_constant(builder->algebra, value->constant.integer)
                      : value->kind == VALUE_INDEX ? value->index
                                                   : NULL;
  if (!index || index->weight > 8 || index->constant < -MODEST || index->constant > MODEST)
    return NULL;
  for (int i = 0; i < index->term_count; i++)
    if (index->terms[i].coefficient < -MODEST || index->terms[i].coefficient > MODEST) return NULL;
  return index;
}

// A mask such as iota(S) <= iota(S)[:, None] becomes one comparison of loop counters.
static const Value *fold_indices(Builder *builder, Op op, const Value *const *args) {
  Algebra *algebra = builder->algebra;
  const Expr *a = as_index(builder, args[0]), *b = a ? as_index(builder, args[1]) : NULL;
  if (!b) return NULL;
  switch (op) {
  case OP_ADD: return value_index(builder, DTYPE_I64, expr_add(algebra, a, b));
  case OP_SUB: return value_index(builder, DTYPE_I64, expr_sub(algebra, a, b));
  case OP_LE: return value_test(builder, expr_sub(algebra, b, a));
  case OP_LT: return value_test(builder, expr_plus(algebra, expr_sub(algebra, b, a), -1));
  case OP_EQ:
    return VALUE_OP_OF(builder, OP_AND, value_test(builder, expr_sub(algebra, a, b)),
                       value_test(builder, expr_sub(algebra, b, a)));
  default: return NULL;
  }
}

// Flooring division by a power of two is a shift, and what it leaves is a mask.
static const Value *fold_power_of_two(Builder *builder, Op op, const Value *const *args) {
  if ((op != OP_FLOORDIV && op != OP_MOD) || !dtype_is_integer(args[1]->type) ||
      args[1]->kind != VALUE_CONSTANT)
    return NULL;
  int64_t divisor = args[1]->constant.integer;
  if (divisor < 1 || divisor & (divisor - 1)) return NULL;
  Scalar operand = {.integer = op == OP_MOD ? divisor - 1 : __builtin_ctzll((uint64_t)divisor)};
  return VALUE_OP_OF(builder, op == OP_MOD ? OP_AND : OP_SHR, args[0],
                     value_constant(builder, args[1]->type, operand));
}

// An op that only picks among its arguments, or changes a float's sign, needs no rounding after it.
static DType narrowest_result(Op op, const Value *const *args, DType type) {
  if ((op == OP_NEG || op == OP_ABS) && dtype_is_float(type)) return args[0]->narrow;
  bool shrinks_byte = op == OP_AND || op == OP_SHR;
  if (shrinks_byte && args[0]->narrow == DTYPE_U8) return DTYPE_U8;
  if (op != OP_SELECT && op != OP_MAXIMUM && op != OP_MINIMUM) return type;
  const Value *a = args[op == OP_SELECT], *b = args[1 + (op == OP_SELECT)];
  if (a->narrow != type && fits(b, a->narrow)) return a->narrow;
  return fits(a, b->narrow) ? b->narrow : type;
}

const Value *value_op(Builder *builder, Op op, const Value *const *args, bool coarse) {
  const OpInfo *info = op_info(op);
  if (op == OP_SELECT && args[0]->kind == VALUE_CONSTANT)
    return args[args[0]->constant.integer ? 1 : 2];
  const Value *folded = info->arity == 2 ? fold_indices(builder, op, args) : NULL;
  if (!folded && info->arity == 2) folded = fold_zero_point(builder, op, args);
  if (!folded) folded = narrowed_op(builder, op, args);
  if (!folded) folded = whole_sum(builder, op, args);
  if (!folded) folded = fold_power_of_two(builder, op, args);
  if (!folded) folded = fold_choice(builder, op, args);
  if (folded) return folded;
  DType type = info->gives == GIVES_BOOL ? DTYPE_BOOL : args[info->arity - 1]->type;
  return value_add(builder, (Value){.kind = VALUE_OP,
                                    .op = op,
                                    .type = type,
                                    .narrow = narrowest_result(op, args, type),
                                    .coarse = coarse && info->instructions > 3,
                                    .arg_count = info->arity,
                                    .args = args});
}

const Value *value_call(Builder *builder, const char *callee, DType type, int count,
                        const Value *const *args) {
  return value_add(builder, (Value){.kind = VALUE_CALL,
                                    .callee = callee,
                                    .type = type,
                                    .narrow = type,
                                    .arg_count = count,
                                    .args = args});
}

const Value *value_store(Builder *builder, Value store, const Value *value) {
  DType dtype = store.node->dtype;
  bool rounds = value->kind == VALUE_OP && value->op == OP_CAST && value->narrow == dtype;
  // A CPU rounds bf16 in place and then only drops bits, so there the rounding is best left as it
  // is.
  bool by_halves = builder->target == TARGET_CPU && dtype == DTYPE_BF16;
  const Value *bits = builder->moves_bits && dtype_is_float(dtype) && dtype_is_narrow(dtype)
                          ? original_bits(builder, value, dtype)
                          : NULL;
  // Rounding would saturate an infinity that is only being moved.
  if (!bits && dtype == DTYPE_F8E5M2 && !rounds)
    bits = value_bitcast(builder, value, dtype, DTYPE_U8);
  if (bits) {
    value = bits;
    dtype = dtype_of_bits(dtype);
  } else if (by_halves) {
    value = value_cast(builder, value, dtype);
  } else if (rounds && value->args[0]->type == value->type && !value_is_narrow_arithmetic(value)) {
    value = value->args[0]; // The store rounds anyway.
  }
  store.kind = VALUE_STORE;
  store.type = value->type;
  store.narrow = dtype;
  store.arg_count = 1;
  store.args = &value;
  return value_add(builder, store);
}
