// A pack moves by a call of the helper for its type, in pieces as wide as its alignment allows.
#include "codegen/opt/cuda/packs.h"

void select_cuda_accesses(Kir *kir, Instruction *instruction, void *unused) {
  (void)unused;
  if (instruction->kind == KIR_RANDOM) {
    Instruction *stream = kir_number(kir, instruction->constant.integer);
    kir_replace(instruction, KIR_CALL_OF(kir, "random_f32", DTYPE_F32, instruction->args[0], stream,
                                         kir_index(kir, instruction->index)));
    return;
  }
  bool stores = instruction->kind == KIR_STORE;
  if ((!stores && instruction->kind != KIR_LOAD) || !instruction->pack ||
      instruction->args[0]->kind == KIR_VARIABLE)
    return;
  int count = instruction->pack, each = elements_per_piece(instruction, count);
  const char *verb = stores                                       ? "store_"
                     : instruction->non_temporal && each == count ? "load_once_"
                                                                  : "load_";
  const char *callee = vector_helper(kir, verb, instruction->narrow, count, each);
  Instruction *address = kir_address(kir, instruction->args[0], instruction->index);
  Instruction *call = stores ? KIR_EFFECT_OF(kir, callee, address, instruction->args[1])
                             : KIR_CALL_OF(kir, callee, instruction->type, address);
  call->narrow = instruction->narrow;
  call->pack = stores ? 0 : count;
  call->tests = instruction->tests;
  kir_replace(instruction, call);
}
