// A step whose integers and bools all come from and go to 8 or 16 bits computes at that width, so
// one register holds what would fill two or four.
//
// A packed element is the low bits of its i32. That is enough for wrapping arithmetic. Whatever
// needs the whole number, such as a comparison, also needs a range that shows that it fits.
#include <stdlib.h>

#include "codegen/opt/cpu/uniform.h"
#include "support/integers.h"

typedef struct {
  int64_t low, high;
} Interval;

typedef struct {
  Kir *kir;
  Instruction *loop;
  int bits;
  Interval *ranges; // By instruction within the loop.
} Packer;

static Interval range_of_bits(int bits, bool is_signed) {
  int64_t count = (int64_t)1 << bits;
  return is_signed ? (Interval){-count / 2, count / 2 - 1} : (Interval){0, count - 1};
}

static Interval range_of_type(DType type) {
  if (type == DTYPE_BOOL) return (Interval){0, 1};
  return range_of_bits(8 * dtype_bytes(type), type != DTYPE_U8);
}

static bool lies_within(Interval a, Interval b) { return a.low >= b.low && a.high <= b.high; }

static Interval hull(Interval a, Interval b) {
  return (Interval){smaller(a.low, b.low), larger(a.high, b.high)};
}

static Interval range_of(const Packer *packer, const Instruction *value) {
  if (value->kind == KIR_CONSTANT)
    return (Interval){value->constant.integer, value->constant.integer};
  return value->parent == packer->loop ? packer->ranges[value->id] : range_of_type(value->narrow);
}

static Interval scaled(Interval a, int64_t factor) {
  return (Interval){smaller(a.low * factor, a.high * factor),
                    larger(a.low * factor, a.high * factor)};
}

static int64_t floor_quotient(int64_t a, int64_t b) { return a / b - (a % b < 0); }

static Interval range_of_bitwise(Op op, Interval a, Interval b) {
  if (op == OP_AND && (a.low >= 0 || b.low >= 0))
    return (Interval){0, smaller(a.low < 0 ? b.high : a.high, b.low < 0 ? a.high : b.high)};
  Interval both = hull(a, b);
  int bits = 1;
  while (!lies_within(both, range_of_bits(bits, both.low < 0))) bits++;
  return range_of_bits(bits, both.low < 0);
}

// Before it wraps to its type. The second argument of a shift or a division is a constant.
static Interval range_of_op(Op op, Interval a, Interval b) {
  switch (op) {
  case OP_ADD: return (Interval){a.low + b.low, a.high + b.high};
  case OP_SUB: return (Interval){a.low - b.high, a.high - b.low};
  case OP_NEG: return scaled(a, -1);
  case OP_NOT: return (Interval){~a.high, ~a.low};
  case OP_ABS: return (Interval){0, larger(llabs(a.low), llabs(a.high))};
  case OP_MUL: return hull(scaled(a, b.low), scaled(a, b.high));
  case OP_SHL: return scaled(a, (int64_t)1 << b.low);
  case OP_SHR: return (Interval){a.low >> b.low, a.high >> b.low};
  case OP_FLOORDIV: return (Interval){floor_quotient(a.low, b.low), floor_quotient(a.high, b.low)};
  case OP_MOD: return (Interval){0, b.low - 1};
  case OP_MAXIMUM: return (Interval){larger(a.low, b.low), larger(a.high, b.high)};
  case OP_MINIMUM: return (Interval){smaller(a.low, b.low), smaller(a.high, b.high)};
  case OP_AND:
  case OP_OR:
  case OP_XOR: return range_of_bitwise(op, a, b);
  default: return hull(a, b);
  }
}

typedef enum { NO_PACKED_FORM, LOW_BITS, WHOLE_NUMBERS } Need;

static Need need_of(const Packer *packer, const Instruction *op) {
  const Instruction *last = op->args[op_info(op->op)->arity - 1];
  int64_t constant = last->kind == KIR_CONSTANT ? last->constant.integer : -1;
  switch (op->op) {
  case OP_CAST: return op->type == DTYPE_BOOL ? WHOLE_NUMBERS : LOW_BITS;
  case OP_SHL: return constant >= 0 && constant < packer->bits ? LOW_BITS : NO_PACKED_FORM;
  case OP_SHR: return constant >= 0 && constant < packer->bits ? WHOLE_NUMBERS : NO_PACKED_FORM;
  case OP_FLOORDIV:
  case OP_MOD: return constant > 0 ? WHOLE_NUMBERS : NO_PACKED_FORM;
  case OP_ABS:
  case OP_MAXIMUM:
  case OP_MINIMUM: return WHOLE_NUMBERS;
  case OP_SELECT: return LOW_BITS;
  default:
    if (!op_info(op->op)->infix) return NO_PACKED_FORM;
    return op_info(op->op)->gives == GIVES_BOOL ? WHOLE_NUMBERS : LOW_BITS;
  }
}

static bool arguments_fit(const Packer *packer, const Instruction *op, bool is_signed) {
  for (Instruction *const *arg = op->args; *arg; arg++)
    if (!lies_within(range_of(packer, *arg), range_of_bits(packer->bits, is_signed))) return false;
  return true;
}

static bool is_uniform(const Instruction *value, int depth) {
  enum { DEEPEST = 4 };
  if (depth > DEEPEST || !keeps_lanes_alike(value)) return false;
  for (int i = 0; value->kind == KIR_OP && value->args[i]; i++)
    if (!is_uniform(value->args[i], depth + 1)) return false;
  return true;
}

static bool is_available(const Packer *packer, const Instruction *value) {
  return value->parent == packer->loop || (value->type == DTYPE_I32 && is_uniform(value, 0));
}

static bool can_pack_access(const Packer *packer, const Instruction *access) {
  Kir *kir = packer->kir;
  bool stores = access->kind == KIR_STORE;
  int bits = 8 * dtype_bytes(access->narrow);
  return access->args[0]->kind != KIR_VARIABLE && !access->op && !access->active &&
         !access->tests.count && bits <= packer->bits &&
         (!stores ||
          (is_available(packer, access->args[1]) && packer->loop->most_trips * bits % 32 == 0)) &&
         lane_stride(kir->algebra, access->index) == 1 &&
         kir_stride(kir, access->index, packer->loop) == kir->lanes;
}

// Also finds its range.
static bool can_pack(const Packer *packer, const Instruction *each) {
  if (each->scalar || (each->type != DTYPE_I32 && each->type != DTYPE_BOOL)) return false;
  Interval *range = &packer->ranges[each->id];
  *range = range_of_type(each->narrow);
  if (each->kind == KIR_LOAD || each->kind == KIR_STORE) return can_pack_access(packer, each);
  if (each->kind != KIR_OP) return each->kind == KIR_CONSTANT;
  for (Instruction *const *arg = each->args; *arg; arg++)
    if (!is_available(packer, *arg)) return false;
  Need need = need_of(packer, each);
  if (!need || (need == WHOLE_NUMBERS && !arguments_fit(packer, each, false) &&
                !arguments_fit(packer, each, true)))
    return false;
  int arity = op_info(each->op)->arity;
  Interval exact = range_of_op(each->op, range_of(packer, each->args[arity == 3]),
                               range_of(packer, each->args[arity - 1]));
  if (each->type == DTYPE_I32 && lies_within(exact, *range)) *range = exact;
  return true;
}

static bool can_pack_loop(const Packer *packer) {
  if (packer->loop->most_trips * packer->bits % 32) return false;
  for (const Instruction *each = packer->loop->first; each; each = each->next)
    if (!can_pack(packer, each)) return false;
  return true;
}

// Building

static const char *packed_name(const Packer *packer, const char *verb, bool is_signed) {
  return arena_format(packer->kir->arena, "%spacked_%c%d", verb, is_signed ? 'i' : 'u',
                      packer->bits);
}

static Instruction *splat(const Packer *packer, Instruction *scalar) {
  return KIR_CALL_OF(packer->kir, packed_name(packer, "splat_", false), DTYPE_I32, scalar);
}

static Instruction *constant(const Packer *packer, int64_t number) {
  return splat(packer, kir_number(packer->kir, number & ((1 << packer->bits) - 1)));
}

// The macro applies one of C's operators.
static Instruction *apply(const Packer *packer, const char *macro, bool is_signed, Instruction *a,
                          const char *infix, Instruction *b) {
  Kir *kir = packer->kir;
  Instruction *type = kir_symbol(kir, packed_name(packer, "", is_signed));
  return KIR_CALL_OF(kir, macro, DTYPE_I32, type, a, kir_symbol(kir, infix), b);
}

static Instruction *pack_cast(const Packer *packer, const Instruction *cast, Instruction *x) {
  Kir *kir = packer->kir;
  if (cast->type == DTYPE_BOOL) return apply(packer, "PACKED", false, x, "!=", constant(packer, 0));
  if (cast->args[0]->type == DTYPE_BOOL) return KIR_OP_OF(kir, OP_AND, x, constant(packer, 1));
  if (8 * dtype_bytes(cast->narrow) >= packer->bits ||
      lies_within(range_of(packer, cast->args[0]), range_of_type(cast->narrow)))
    return x;
  if (cast->narrow == DTYPE_U8) return KIR_OP_OF(kir, OP_AND, x, constant(packer, UINT8_MAX));
  Instruction *eight = kir_number(kir, 8);
  return apply(packer, "PACKED_BY", true, apply(packer, "PACKED_BY", false, x, "<<", eight), ">>",
               eight);
}

// A negative quotient is the complement of that of the dividend's complement.
static Instruction *pack_division(const Packer *packer, Op op, bool is_signed, Instruction *x,
                                  int64_t divisor) {
  Kir *kir = packer->kir;
  Instruction *sign = is_signed ? apply(packer, "PACKED", true, x, "<", constant(packer, 0)) : NULL,
              *natural = sign ? KIR_OP_OF(kir, OP_XOR, x, sign) : x;
  Instruction *times = apply(packer, "PACKED_BY", false, natural, "/", kir_number(kir, divisor));
  if (sign) times = KIR_OP_OF(kir, OP_XOR, times, sign);
  if (op == OP_FLOORDIV) return times;
  return apply(packer, "PACKED", false, x, "-",
               apply(packer, "PACKED", false, times, "*", constant(packer, divisor)));
}

static Instruction *pack_op(const Packer *packer, const Instruction *op, Instruction *const *x) {
  Kir *kir = packer->kir;
  const OpInfo *info = op_info(op->op);
  bool is_signed = need_of(packer, op) == WHOLE_NUMBERS && !arguments_fit(packer, op, false);
  int64_t number = op->args[info->arity - 1]->constant.integer;
  if (info->takes == TAKES_BITS) return kir_op(kir, op->op, x);
  switch (op->op) {
  case OP_CAST: return pack_cast(packer, op, x[0]);
  case OP_SELECT: return kir_call(kir, "select_packed", DTYPE_I32, x);
  case OP_NEG: return apply(packer, "PACKED", false, constant(packer, 0), "-", x[0]);
  case OP_ABS:
    return is_signed ? KIR_CALL_OF(kir, packed_name(packer, "maximum_", true), DTYPE_I32, x[0],
                                   apply(packer, "PACKED", false, constant(packer, 0), "-", x[0]))
                     : x[0];
  case OP_MAXIMUM: return kir_call(kir, packed_name(packer, "maximum_", is_signed), DTYPE_I32, x);
  case OP_MINIMUM: return kir_call(kir, packed_name(packer, "minimum_", is_signed), DTYPE_I32, x);
  case OP_SHL: return apply(packer, "PACKED_BY", false, x[0], "<<", kir_number(kir, number));
  case OP_SHR: return apply(packer, "PACKED_BY", is_signed, x[0], ">>", kir_number(kir, number));
  case OP_FLOORDIV:
  case OP_MOD: return pack_division(packer, op->op, is_signed, x[0], number);
  default: return apply(packer, "PACKED", is_signed, x[0], info->infix, x[1]);
  }
}

// Where the packed vector with this number starts.
static const Expr *index_of(const Packer *packer, const Instruction *access, int vector) {
  return kir_substitute(packer->kir, access->index, packer->loop,
                        expr_constant(packer->kir->algebra, vector * 32 / packer->bits));
}

static Instruction *pack_load(const Packer *packer, const Instruction *load, int vector) {
  Kir *kir = packer->kir;
  const char *callee = 8 * dtype_bytes(load->narrow) == packer->bits ? "load_i32"
                       : load->narrow == DTYPE_I8                    ? "load_i8_as_shorts"
                                                                     : "load_u8_as_shorts";
  const Expr *first = at_first_lane(kir->algebra, index_of(packer, load, vector));
  Instruction *x = KIR_CALL_OF(kir, callee, DTYPE_I32, kir_address(kir, load->args[0], first));
  return load->type == DTYPE_BOOL ? apply(packer, "PACKED", false, x, "!=", constant(packer, 0))
                                  : x;
}

// Two vectors of shorts make one of bytes.
static void pack_store(const Packer *packer, const Instruction *store, Instruction **x, int count) {
  Kir *kir = packer->kir;
  for (int i = 0; store->type == DTYPE_BOOL && i < count; i++)
    x[i] = KIR_OP_OF(kir, OP_AND, x[i], constant(packer, 1));
  int joined = packer->bits / 8 / dtype_bytes(store->narrow);
  for (int i = 0; i < count; i += joined) {
    Instruction *whole =
        joined == 1 ? x[i] : KIR_CALL_OF(kir, "bytes_of_shorts", DTYPE_I32, x[i], x[i + 1]);
    Instruction *made = kir_store(kir, store->args[0], index_of(packer, store, i), whole);
    made->narrow = DTYPE_I32;
    made->non_temporal = store->non_temporal;
  }
}

// `made` is by instruction within the loop.
static Instruction *packed_value(const Packer *packer, Instruction *value, Instruction **made) {
  Kir *kir = packer->kir;
  if (value->kind == KIR_CONSTANT)
    return constant(packer, value->constant.integer * (value->type == DTYPE_BOOL ? -1 : 1));
  if (value->parent == packer->loop) return made[value->id];
  return splat(packer, kir_extract(kir, value, expr_constant(kir->algebra, 0)));
}

static void pack_loop(const Packer *packer) {
  enum { MOST_VECTORS = 2 };
  Kir *kir = packer->kir;
  int count = packer->loop->most_trips * packer->bits / 32;
  Instruction **made[MOST_VECTORS];
  for (int i = 0; i < count; i++)
    made[i] = NEW_ARRAY(kir->arena, Instruction *, kir->instructions.count);
  for (const Instruction *each = packer->loop->first; each; each = each->next) {
    Instruction *stored[MOST_VECTORS] = {0};
    for (int i = 0; i < count && each->kind != KIR_CONSTANT; i++) {
      Instruction *x[MAX_ARGS + 1] = {0};
      for (int arg = each->kind != KIR_OP; each->args[arg]; arg++)
        x[arg] = packed_value(packer, each->args[arg], made[i]);
      stored[i] = x[1];
      if (each->kind == KIR_STORE) continue;
      Instruction *own = made[i][each->id] =
          each->kind == KIR_LOAD ? pack_load(packer, each, i) : pack_op(packer, each, x);
      if (!own->name) own->name = each->name;
    }
    if (each->kind == KIR_STORE) pack_store(packer, each, stored, count);
  }
}

void pack_integers(Kir *kir, Instruction *loop, void *unused) {
  enum { MOST_TRIPS = 4 };
  (void)unused;
  if (loop->kind != KIR_FOR || loop->loop != LOOP_UNROLLED || loop->most_trips > MOST_TRIPS) return;
  Packer packer = {kir, loop, 8, NEW_ARRAY(kir->arena, Interval, kir->instructions.count)};
  if (!can_pack_loop(&packer)) packer.bits = 16;
  if (!can_pack_loop(&packer)) return;
  pack_loop(&packer);
  // Its chain is now too short to cut into stages.
  loop->parent->stage = 0;
  while (loop->first) kir_remove(loop->first);
  kir_remove(loop);
}
