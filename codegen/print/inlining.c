// Which values get a line of their own. One that the user did not name is written where it is used,
// if that is one place and it would be the same there.
#include "codegen/print/printer.h"

bool is_trivial(const Instruction *instruction) {
  switch (instruction->kind) {
  case KIR_CONSTANT:
  case KIR_SYMBOL:
  case KIR_ADDRESS:
  case KIR_EXTRACT: return true;
  case KIR_LOAD:
    return instruction->args[0]->place == PLACE_REGISTERS && !kir_reads_mutable(instruction);
  case KIR_INDEX:
  case KIR_TEST:
  case KIR_OP: return instruction->scalar && !instruction->name;
  default: return false;
  }
}

typedef struct {
  int uses, effects_before;
  const Instruction *user;
  const Instruction *line; // Where it is evaluated, or NULL if that is several places.
} Use;

static bool is_argument(const Instruction *user, const Instruction *value, int from) {
  for (int i = from; user->args[i]; i++)
    if (user->args[i] == value) return true;
  return false;
}

static bool may_inline(const Printer *printer, const Instruction *value, const Use *uses) {
  const Instruction *user = uses[value->id].user, *line = uses[user->id].line;
  if (value->kind == KIR_LIST) return true;
  if (!line || line->parent != value->parent) return false;
  // A symbol may be unsigned, which only another 32-bit index's own line undoes.
  if (value->kind == KIR_INDEX && value->scalar)
    return !printer->wide && user->kind == KIR_INDEX && user->scalar && user->name;
  if (!is_argument(user, value, 0) ||
      (value->name && user->kind != KIR_STORE && user->kind != KIR_VARIABLE))
    return false;
  if (kir_reads_mutable(value) && uses[line->id].effects_before != uses[value->id].effects_before)
    return false;
  // In one arm of a choice it would cost a branch, and in braces it must have just the right type.
  bool is_arm = user->kind == KIR_OP && user->op == OP_SELECT && is_argument(user, value, 1);
  bool is_variable = value->kind == KIR_LOAD && value->args[0]->place == PLACE_REGISTERS;
  bool is_guarded = user->tests.count && value->effect == READS && !value->pack;
  return is_variable ||
         !(is_arm || is_guarded ||
           (user->kind == KIR_LIST && !printer->kir->lanes && !dtype_is_float(value->type)));
}

void choose_inlined(Printer *printer) {
  Kir *kir = printer->kir;
  Use *uses = NEW_ARRAY(kir->arena, Use, kir->instructions.count);
  Instructions all = {0};
  int effects = 0;
  KIR_EACH (instruction, kir->root) {
    ARRAY_PUSH(kir->arena, all, instruction);
    uses[instruction->id].effects_before = effects;
    effects += kir_is_effect(instruction);
    Instructions operands = kir_operands(kir, instruction);
    ARRAY_EACH (operand, operands) {
      uses[(*operand)->id].uses++;
      uses[(*operand)->id].user = instruction;
    }
  }
  printer->inlined = NEW_ARRAY(kir->arena, bool, kir->instructions.count);
  for (int i = all.count - 1; i >= 0; i--) {
    const Instruction *value = all.items[i];
    Use *use = &uses[value->id];
    bool is_value = !kir_is_block(value) && !kir_is_array(value) && value->kind != KIR_MIN &&
                    value->kind != KIR_MAX;
    printer->inlined[value->id] =
        is_trivial(value) || (is_value && use->uses == 1 && may_inline(printer, value, uses));
    use->line = !printer->inlined[value->id] ? value
                : use->uses == 1             ? uses[use->user->id].line
                                             : NULL;
  }
}
