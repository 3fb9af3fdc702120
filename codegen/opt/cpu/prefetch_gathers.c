// A core cannot foresee the rows of a table that a loop picks by loaded indices. So each trip also
// follows the index some way ahead, and prefetches the part of that row that matches its own.
#include "codegen/opt/cpu/vectors.h"

enum { DISTANCE = 32, MOST_VECTORS = 8 };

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

static bool is_row_of_large_table(Kir *kir, const Instruction *access) {
  if ((access->kind != KIR_LOAD && access->kind != KIR_STORE) || !access->args[0]->operand)
    return false;
  return lane_stride(kir->algebra, access->index) == 1 && outgrows_near_caches(access);
}

// Whether it walks a row that is so short that all of it can be fetched at once.
static bool is_short_loop(const Instruction *loop) {
  return loop->kind == KIR_FOR && expr_is_constant(loop->limit) &&
         loop->limit->constant <= MOST_VECTORS;
}

// `last` is the prefetch, or the short loop around it that lies directly in `loop`.
static bool issue_ahead(Kir *kir, Instruction *prefetch, Instruction *last, Instruction *loop) {
  Algebra *algebra = kir->algebra;
  Slice slice = {kir, loop, NEW_ARRAY(kir->arena, bool, kir->instructions.count),
                 .follows_load = NEW_ARRAY(kir->arena, bool, kir->instructions.count)};
  add_to_slice(&slice, prefetch);
  if (slice.is_unsafe || slice.roots.count != 1) return false;
  Instruction *root = slice.roots.items[0];
  const Expr *length = root->args[0]->limit;
  if (has_lane(root->index) || !length) return false;

  kir->cursor = kir_before(loop->first);
  Instruction *ahead = kir_copy(kir, loop->first, last, slice.marked)[root->id];
  kir->cursor = kir_before(ahead);
  ahead->index = kir_min(kir, "ahead", expr_plus(algebra, ahead->index, DISTANCE),
                         expr_plus(algebra, length, -1), length);
  return true;
}

void prefetch_gathers(Kir *kir, Instruction *access, void *unused) {
  (void)unused;
  if (!is_row_of_large_table(kir, access)) return;
  Instruction *prefetch =
      kir_add(kir, (Instruction){KIR_PREFETCH, .args = {access->args[0]},
                                 .index = at_first_lane(kir->algebra, access->index)});
  for (Instruction *last = prefetch; last->parent->kind == KIR_FOR; last = last->parent) {
    Instruction *loop = last->parent;
    if (loop->loop != LOOP_UNROLLED &&
        (issue_ahead(kir, prefetch, last, loop) || !is_short_loop(loop)))
      break;
  }
  kir_remove(prefetch);
}
