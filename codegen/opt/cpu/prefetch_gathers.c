// A core cannot foresee the rows of a table that a loop picks by loaded indices. So each trip also
// follows the index some way ahead, and prefetches the part of that row that matches its own.
#include "codegen/opt/passes.h"

enum { DISTANCE = 32, CACHED_BYTES = 1 << 20 };

// The instructions of a loop that an address needs.
typedef struct {
  Kir *kir;
  const Instruction *loop;
  bool *marked, *follows_load; // By instruction.
  Instructions roots;          // The loads that follow no other.
  bool is_unsafe;              // Some part of it must not run twice.
} Slice;

static bool add_to_slice(Slice *slice, Instruction *instruction) {
  int id = instruction->id;
  if (instruction == slice->loop || !kir_is_within(instruction, slice->loop)) return false;
  if (slice->marked[id]) return slice->follows_load[id];
  slice->marked[id] = true;
  bool follows = add_to_slice(slice, instruction->parent);
  Instructions operands = kir_operands(slice->kir, instruction);
  ARRAY_EACH (operand, operands) follows |= add_to_slice(slice, *operand);
  const Operand *operand = instruction->kind == KIR_LOAD ? instruction->args[0]->operand : NULL;
  slice->is_unsafe |= !is_movable(instruction);
  if (operand && !follows) ARRAY_PUSH(slice->kir->arena, slice->roots, instruction);
  return slice->follows_load[id] = follows || operand;
}

static bool is_row_of_large_table(Kir *kir, const Instruction *load) {
  if (load->kind != KIR_LOAD || !load->args[0]->operand) return false;
  const Expr *elements = load->args[0]->limit;
  return lane_stride(kir->algebra, load->index) == 1 && elements &&
         (!expr_is_constant(elements) ||
          elements->constant * dtype_bytes(load->narrow) > CACHED_BYTES);
}

void prefetch_gathers(Kir *kir, Instruction *load, void *unused) {
  (void)unused;
  if (!is_row_of_large_table(kir, load)) return;
  Algebra *algebra = kir->algebra;
  Instruction *last = load;
  while (last->parent->kind == KIR_FOR && last->parent->loop == LOOP_UNROLLED) last = last->parent;
  Instruction *loop = last->parent;
  if (loop->kind != KIR_FOR) return;
  Slice slice = {kir, loop, NEW_ARRAY(kir->arena, bool, kir->instructions.count),
                 .follows_load = NEW_ARRAY(kir->arena, bool, kir->instructions.count)};
  add_to_slice(&slice, load);
  Instruction *root = slice.roots.items[0];
  if (slice.is_unsafe || slice.roots.count != 1 || root == load || has_lane(root->index) ||
      !root->args[0]->limit)
    return;

  kir->cursor = kir_before(loop->first);
  Instruction **copies = kir_copy(kir, loop->first, last, slice.marked), *ahead = copies[root->id];
  const Expr *length = root->args[0]->limit;
  kir->cursor = kir_before(ahead);
  ahead->index = kir_min(kir, "ahead", expr_plus(algebra, ahead->index, DISTANCE),
                         expr_plus(algebra, length, -1), length);
  Instruction *row = copies[load->id];
  kir->cursor = kir_before(row);
  kir_add(kir, (Instruction){KIR_PREFETCH, .args = {row->args[0]},
                             .index = at_first_lane(algebra, row->index)});
  kir_remove(row);
}
