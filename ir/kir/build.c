#include "ir/kir/kir.h"
#include "ir/tensor.h"

Kir *kir_new(Arena *arena, Algebra *algebra, int lanes) {
  Kir *kir = arena_copy(arena, &(Kir){arena, algebra, .lanes = lanes}, sizeof *kir);
  kir->root = kir->cursor.parent = NEW(arena, Instruction);
  ARRAY_PUSH(arena, kir->instructions, kir->root);
  return kir;
}

Instruction *kir_add(Kir *kir, Instruction instruction) {
  instruction.id = kir->instructions.count;
  if (!instruction.line) instruction.line = kir->line;
  instruction.parent = instruction.first = instruction.last = instruction.replacement = NULL;
  if (instruction.tests.count) ARRAY_COPY(kir->arena, instruction.tests, instruction.tests);
  Instruction *added = arena_copy(kir->arena, &instruction, sizeof instruction);
  ARRAY_PUSH(kir->arena, kir->instructions, added);
  kir_move(kir, added);
  return added;
}

Instruction *kir_open(Kir *kir, Instruction block) {
  kir->cursor = (Cursor){kir_add(kir, block), NULL};
  return kir->cursor.parent;
}

const Expr *kir_open_loop(Kir *kir, const char *name, LoopKind kind, const Expr *trips,
                          const Expr *bound) {
  const Expr *zero = expr_constant(kir->algebra, 0);
  if (expr_is(trips, 1)) return zero;
  Instruction *loop =
      kir_open(kir, (Instruction){KIR_FOR, .scalar = true, .name = name, .loop = kind,
                                  .index = zero, .limit = trips,
                                  .most_trips = kind == LOOP_SERIAL ? 0 : (int)trips->constant});
  if (kind == LOOP_VECTOR) return expr_variable(kir->algebra, SLOT_LANE, trips);
  return kir_atom(kir, loop, expr_is_constant(trips) ? trips : bound);
}

const Expr *kir_open_unrolled(Kir *kir, const char *name, int trips) {
  return kir_open_loop(kir, name, LOOP_UNROLLED, expr_constant(kir->algebra, trips), NULL);
}

void kir_open_if(Kir *kir, const Expr *test) {
  if (!expr_is_constant(test) || test->constant < 0)
    kir_open(kir, (Instruction){KIR_IF, .tests = {&test, 1, 1}});
}

Cursor kir_skip_unless(Kir *kir, Instruction *condition) {
  Cursor outside = kir->cursor;
  if (kir->lanes) kir_open(kir, (Instruction){KIR_IF, .args = {condition}});
  return outside;
}

const Expr *kir_atom(Kir *kir, const Instruction *integer, const Expr *bound) {
  if (expr_is(bound, 1)) return expr_constant(kir->algebra, 0);
  return expr_value_atom(kir->algebra, integer->id, VARIABLE(SLOT_COUNTER), bound);
}

const Expr *kir_let(Kir *kir, const char *name, const Expr *index, const Expr *bound) {
  const Atom *lone = expr_as_atom(index);
  // A symbol may be unsigned, so nothing else is computed from it directly.
  if (expr_is_constant(index) ||
      (lone && lone->kind == ATOM_VALUE && kir->instructions.items[lone->slot]->kind != KIR_SYMBOL))
    return index;
  Instruction *let = kir_index(kir, index);
  let->name = name;
  return expr_value_atom(kir->algebra, let->id, VARIABLE(SLOT_COUNTER), bound);
}

const Expr *kir_min(Kir *kir, const char *name, const Expr *a, const Expr *b, const Expr *bound) {
  const Expr *excess = expr_sub(kir->algebra, a, b);
  if (expr_is_constant(excess)) return excess->constant < 0 ? a : b;
  return kir_atom(
      kir,
      kir_add(kir, (Instruction){KIR_MIN, .scalar = true, .name = name, .index = a, .limit = b}),
      bound);
}

Instruction *kir_index(Kir *kir, const Expr *index) {
  return kir_add(kir, (Instruction){KIR_INDEX, .scalar = true, .index = index});
}

Instruction *kir_number(Kir *kir, int64_t number) {
  return kir_index(kir, expr_constant(kir->algebra, number));
}

Instruction *kir_symbol(Kir *kir, const char *text) {
  return kir_add(kir, (Instruction){KIR_SYMBOL, .scalar = true, .text = text});
}

Instruction *kir_constant(Kir *kir, DType type, Scalar constant) {
  return kir_add(kir, (Instruction){KIR_CONSTANT, type, type, .constant = constant});
}

Instruction *kir_real(Kir *kir, DType type, double real) {
  return kir_constant(kir, type, scalar_cast((Scalar){.real = real}, DTYPE_F64, type));
}

Instruction *kir_cast(Kir *kir, Instruction *value, DType computed) {
  if (value->type == computed) return value;
  return kir_add(kir, (Instruction){KIR_OP, computed, computed, .op = OP_CAST, .args = {value}});
}

static Instruction *add_with(Kir *kir, Instruction instruction, Instruction *const *args) {
  for (int i = 0; args[i]; i++) {
    INVARIANT(i < MAX_ARGS);
    instruction.args[i] = args[i];
    if (instruction.effect == PURE && (args[i]->kind == KIR_ADDRESS || kir_is_array(args[i])))
      instruction.effect = READS;
  }
  return kir_add(kir, instruction);
}

Instruction *kir_op(Kir *kir, Op op, Instruction *const *args) {
  const Instruction *last = args[op_info(op)->arity - 1];
  DType type = op_info(op)->gives == GIVES_BOOL ? DTYPE_BOOL : last->type;
  return add_with(kir, (Instruction){KIR_OP, type, type, .scalar = last->scalar, .op = op}, args);
}

Instruction *kir_call(Kir *kir, const char *callee, DType type, Instruction *const *args) {
  return add_with(kir, (Instruction){KIR_CALL, type, type, .text = callee}, args);
}

Instruction *kir_effect(Kir *kir, const char *callee, Instruction *const *args) {
  return add_with(kir, (Instruction){KIR_CALL, .text = callee, .effect = WRITES}, args);
}

Instruction *kir_variable(Kir *kir, const char *name, DType type, int64_t length) {
  return kir_add(kir,
                 (Instruction){KIR_VARIABLE, type, type, .name = name, .place = PLACE_REGISTERS,
                               .limit = length > 1 ? expr_constant(kir->algebra, length) : NULL});
}

static Instruction *add_access(Kir *kir, KirKind kind, Instruction *array, const Expr *index) {
  const Expr *base = at_first_lane(kir->algebra, index);
  return kir_add(kir, (Instruction){kind, array->type, array->narrow, array->pack, .args = {array},
                                    .index = index, .alignment = index_alignment(base)});
}

Instruction *kir_load(Kir *kir, Instruction *array, const Expr *index) {
  return add_access(kir, KIR_LOAD, array, index);
}

Instruction *kir_store(Kir *kir, Instruction *array, const Expr *index, Instruction *value) {
  Instruction *store = add_access(kir, KIR_STORE, array, index);
  store->args[1] = value;
  store->type = value->type;
  store->pack = value->pack;
  return store;
}

Instruction *kir_address(Kir *kir, Instruction *array, const Expr *index) {
  return add_access(kir, KIR_ADDRESS, array, index);
}

Instruction *kir_extract(Kir *kir, Instruction *pack, const Expr *index) {
  return kir_add(kir, (Instruction){KIR_EXTRACT, pack->type, pack->narrow, .scalar = kir->lanes,
                                    .args = {pack}, .index = index});
}
