#include "codegen/opt/passes.h"

typedef struct {
  Kir *kir;
  const Instruction *position;
  bool *follows, *marked; // By instruction: it is at or after the position, and it is to be copied.
} Distributor;

static void mark(Distributor *distributor, const Instruction *instruction) {
  if (!distributor->follows[instruction->id] || distributor->marked[instruction->id]) return;
  distributor->marked[instruction->id] = true;
  mark(distributor, instruction->parent);
  Instructions operands = kir_operands(distributor->kir, instruction);
  ARRAY_EACH (operand, operands) mark(distributor, *operand);
}

// Stores the value in an array with an element for each trip of the loops around it.
static Instruction *carry(Kir *kir, Instruction *position, Instruction *value) {
  const Expr *subscript = expr_constant(kir->algebra, 0);
  int64_t length = 1;
  for (const Instruction *loop = value->parent; loop != position->parent; loop = loop->parent) {
    if (loop->kind != KIR_FOR) continue;
    const Expr *counter = kir_atom(kir, loop, expr_constant(kir->algebra, loop->most_trips));
    subscript = expr_add(kir->algebra, subscript, expr_times(kir->algebra, counter, length));
    length *= loop->most_trips;
  }
  kir->cursor = kir_before(position);
  Instruction *array =
      kir_variable(kir, value->name ? value->name : "carried", value->type, length);
  array->narrow = value->pack ? value->narrow : value->type;
  array->pack = value->pack;
  array->write_once = true;
  kir->cursor = kir_after(value);
  return kir_store(kir, array, subscript, value);
}

static void become_load(Instruction *value, const Instruction *store) {
  const Instruction *array = store->args[0];
  *value = (Instruction){KIR_LOAD,
                         array->type,
                         array->narrow,
                         array->pack,
                         .args = {store->args[0]},
                         .index = store->index,
                         .id = value->id,
                         .parent = value->parent,
                         .previous = value->previous,
                         .next = value->next};
}

void distribute(Kir *kir, Instruction *position, Instructions selected) {
  if (!selected.count) return;
  Instructions effects = {0};
  ARRAY_EACH (each, selected)
    ARRAY_PUSH(kir->arena, effects, kir_is_effect(*each) ? *each : carry(kir, position, *each));
  const Instruction *last = ARRAY_LAST(effects);
  while (last->parent != position->parent) last = last->parent;
  Distributor distributor = {kir, position, NEW_ARRAY(kir->arena, bool, kir->instructions.count),
                             NEW_ARRAY(kir->arena, bool, kir->instructions.count)};
  for (const Instruction *each = position; each && each != last->next;
       each = kir_next(each, position->parent))
    distributor.follows[each->id] = true;
  ARRAY_EACH (effect, effects) mark(&distributor, *effect);
  kir->cursor = kir_before(position);
  kir_copy(kir, position, last, distributor.marked);
  for (int i = 0; i < selected.count; i++) {
    kir_remove(effects.items[i]);
    if (effects.items[i] != selected.items[i]) become_load(selected.items[i], effects.items[i]);
  }
}
