// A 16-bit sum, difference or product of two packs is done two elements to an instruction, before
// the loop over their elements, which then sees its result as one more pack.
#include "codegen/opt/cuda/packs.h"

void pack_16_bit_arithmetic(Kir *kir, Instruction *cast, void *unused) {
  (void)unused;
  if (cast->kind != KIR_OP || cast->op != OP_CAST || !dtype_is_half(cast->narrow) ||
      !is_vector_loop(cast->parent))
    return;
  const Instruction *operation = cast->args[0];
  if (operation->kind != KIR_OP ||
      (operation->op != OP_ADD && operation->op != OP_SUB && operation->op != OP_MUL))
    return;
  Instruction *left = whole_pack_of(operation->args[0]), *right = whole_pack_of(operation->args[1]);
  if (!left || !right || left->narrow != cast->narrow || right->narrow != cast->narrow ||
      left->pack == 1 || right->pack == 1)
    return;
  kir->cursor = kir_before(cast->parent);
  const char *verb = arena_format(kir->arena, "%s_pairs_", op_info(operation->op)->name);
  Instruction *pack = KIR_CALL_OF(
      kir, vector_helper(kir, verb, cast->narrow, left->pack, left->pack), cast->type, left, right);
  pack->narrow = cast->narrow;
  pack->pack = left->pack;
  pack->name = pack_name(kir, cast->name ? cast->name : op_info(operation->op)->name, pack->pack);
  kir->cursor = kir_before(cast);
  kir_replace(cast, kir_extract(kir, pack, operation->args[0]->index));
}
