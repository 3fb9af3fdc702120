// A register tile across columns multiplies by many scalars, too many for registers and often all
// in one set of the cache. They are widened once, before the loop over the columns, into an array.
#include "codegen/opt/passes.h"

enum { FEWEST_HOISTED = 8 };

// Marks what the instruction needs within the loop. Returns whether every trip gives it one value.
static bool mark_invariant(Kir *kir, const Instruction *instruction, const Instruction *loop,
                           bool *marked) {
  if (instruction == loop) return false;
  if (!kir_is_within(instruction, loop) || marked[instruction->id]) return true;
  if (!is_movable(instruction)) return false;
  Instructions operands = kir_operands(kir, instruction);
  ARRAY_EACH (each, operands)
    if (!mark_invariant(kir, *each, loop, marked)) return false;
  return marked[instruction->id] = true;
}

// Such a loop is too long for a core to run ahead to its next misses.
static void prefetch_coming_rows(Kir *kir, Instruction *unrolled, const Instruction *down) {
  enum { ROWS_AHEAD = 2 };
  for (Instruction *load = unrolled->first; load; load = load->next) {
    if (load->kind != KIR_LOAD || !load->args[0]->operand ||
        lane_stride(kir->algebra, load->index) != 1)
      continue;
    const Expr *first = at_first_lane(kir->algebra, load->index);
    int64_t stride = kir_stride(kir, first, down);
    kir->cursor = kir_before(load);
    if (stride != NO_STRIDE && stride)
      kir_add(kir, (Instruction){KIR_PREFETCH, .args = {load->args[0]},
                                 .index = expr_plus(kir->algebra, first, ROWS_AHEAD * stride)});
  }
}

void feed_column_tiles(Kir *kir, Instruction *unrolled, void *unused) {
  (void)unused;
  Instruction *loop = unrolled->parent;
  if (unrolled->kind != KIR_FOR || unrolled->loop != LOOP_UNROLLED || loop->kind != KIR_FOR ||
      loop->loop != LOOP_SERIAL)
    return;
  bool *marked = NEW_ARRAY(kir->arena, bool, kir->instructions.count);
  if (!mark_invariant(kir, unrolled, loop, marked)) return;
  Instructions loads = {0};
  for (Instruction *each = unrolled->first; each; each = each->next)
    if (each->kind == KIR_LOAD && !kir_names_lane(each) && mark_invariant(kir, each, loop, marked))
      ARRAY_PUSH(kir->arena, loads, each);
  if (loads.count * unrolled->most_trips < FEWEST_HOISTED) return;

  const Expr *trips = expr_constant(kir->algebra, unrolled->most_trips);
  kir->cursor = kir_before(loop);
  Instructions arrays = {0};
  ARRAY_EACH (load, loads)
    ARRAY_PUSH(kir->arena, arrays,
               kir_variable(kir, (*load)->name, (*load)->type, trips->constant));
  Instruction **copies = kir_copy(kir, loop->first, unrolled, marked);
  for (int i = 0; i < loads.count; i++) {
    Instruction *load = loads.items[i], *array = arrays.items[i];
    kir->cursor = kir_after(copies[load->id]);
    kir_store(kir, array, kir_atom(kir, copies[unrolled->id], trips), copies[load->id]);
    kir->cursor = kir_before(load);
    kir_replace(load, kir_load(kir, array, kir_atom(kir, unrolled, trips)));
  }
  if (loop->parent->kind == KIR_FOR) prefetch_coming_rows(kir, unrolled, loop->parent);
}
