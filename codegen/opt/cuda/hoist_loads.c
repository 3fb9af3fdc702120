// A thread issues all the loads of a step before it uses any, so that they are in flight at once.
#include "codegen/opt/cuda/packs.h"

// How many times the load is issued between one visit to its fence and the next, or 0 if a loop
// that is not unrolled over whole packs lies between them.
static int times_issued(const Instruction *load) {
  int times = 1;
  for (const Instruction *block = load->parent; block != load->fence->parent; block = block->parent)
    if (block->kind == KIR_FOR) times *= block->loop == LOOP_UNROLLED ? block->most_trips : 0;
  return times;
}

void hoist_loads(Kir *kir) {
  Instructions fences = {0}, *loads = NEW_ARRAY(kir->arena, Instructions, kir->instructions.count);
  KIR_EACH (instruction, kir->root) {
    if (instruction->kind == KIR_FENCE) ARRAY_PUSH(kir->arena, fences, instruction);
    if (instruction->fence && times_issued(instruction))
      ARRAY_PUSH(kir->arena, loads[instruction->fence->id], instruction);
  }
  ARRAY_EACH (fence, fences) {
    int issued = 0;
    ARRAY_EACH (load, loads[(*fence)->id])
      if ((*load)->args[0]->operand) issued += times_issued(*load);
    distribute(kir, *fence, loads[(*fence)->id]);
    kir->cursor = kir_before(*fence);
    // ptxas has no reason to part two loads.
    if (issued > 2) KIR_EFFECT_OF(kir, "keep_loads_above", NULL);
    kir_remove(*fence);
  }
  KIR_EACH (instruction, kir->root) instruction->fence = NULL;
}
