// The rules of kir.h, as checks.
#include "ir/kir/kir.h"

static bool is_in_vector_loop(const Instruction *instruction) {
  while ((instruction = instruction->parent))
    if (instruction->kind == KIR_FOR && instruction->loop == LOOP_VECTOR) return true;
  return false;
}

static const char *check_operands(Kir *kir, const Instruction *instruction, const bool *defined) {
  Instructions operands = kir_operands(kir, instruction);
  ARRAY_EACH (each, operands) {
    const Instruction *operand = *each;
    if (!defined[operand->id]) return "an operand is not defined before it";
    if (!kir_is_within(instruction, operand->kind == KIR_FOR ? operand : operand->parent))
      return "an operand is out of scope";
    if (kir_is_effect(operand)) return "an operand gives no value";
  }
  if (!kir->lanes && kir_names_lane(instruction) && !is_in_vector_loop(instruction))
    return "it names the lane outside a vector loop";
  return NULL;
}

static const char *check_op(const Instruction *op) {
  const OpInfo *info = op_info(op->op);
  if (info->class != CLASS_ELEMENTWISE || op->args[info->arity] || !op->args[info->arity - 1])
    return "the op does not take so many arguments";
  const Instruction *last = op->args[info->arity - 1];
  if (op->op == OP_SELECT && op->args[0]->type != DTYPE_BOOL) return "its condition is no bool";
  for (int i = op->op == OP_SELECT; i < info->arity; i++)
    if (op->args[i]->type != last->type || op->args[i]->pack || op->args[i]->scalar != op->scalar)
      return "its arguments differ in type";
  if (op->scalar || op->op == OP_CAST) return NULL;
  if (!(info->takes >> last->type & 1)) return "the op does not take this type";
  return op->type == (info->gives == GIVES_BOOL ? DTYPE_BOOL : last->type)
             ? NULL
             : "it has the wrong type";
}

static const char *check_access(Kir *kir, const Instruction *access) {
  const Instruction *array = access->args[0];
  if (!array || !kir_is_array(array) || !access->index) return "it needs an array and an index";
  if (access->kind == KIR_STORE && array->operand && !array->operand->written)
    return "it writes an input";
  if (array->kind != KIR_VARIABLE) return NULL;
  if (access->kind == KIR_STORE && access->args[1]->type != array->type)
    return "it stores another type than its array holds";
  if (array->place != PLACE_REGISTERS) return NULL;
  const Expr *highest = expr_highest(kir->algebra, access->index);
  bool fits = highest && expr_is_constant(highest) &&
              expr_never_negative(kir->algebra, access->index) &&
              highest->constant < (array->limit ? array->limit->constant : 1);
  return fits ? NULL : "its subscript may be out of bounds";
}

static const char *check_kind(Kir *kir, const Instruction *instruction) {
  if (instruction->first && !kir_is_block(instruction)) return "only a block may hold instructions";
  switch (instruction->kind) {
  case KIR_FOR:
    if (instruction->loop != LOOP_SERIAL && !expr_is_constant(instruction->limit))
      return "an unrolled loop needs a constant bound";
    return expr_is(expr_sub(kir->algebra, instruction->limit, instruction->index), 1)
               ? "the loop has one trip"
               : NULL;
  case KIR_ELSE:
    return instruction->previous && instruction->previous->kind == KIR_IF ? NULL
                                                                          : "it follows no if";
  case KIR_LOAD:
  case KIR_STORE:
  case KIR_ADDRESS:
  case KIR_PREFETCH: return check_access(kir, instruction);
  case KIR_OP: return check_op(instruction);
  case KIR_EXTRACT:
    return kir->lanes || instruction->args[0]->pack ? NULL : "its argument is no pack";
  case KIR_BARRIER: return kir->lanes ? "a CPU has no barriers" : NULL;
  default: return NULL;
  }
}

const char *kir_verify(Kir *kir) {
  bool *defined = NEW_ARRAY(kir->arena, bool, kir->instructions.count);
  KIR_EACH (instruction, kir->root) {
    const char *problem = check_operands(kir, instruction, defined);
    if (!problem) problem = check_kind(kir, instruction);
    if (problem) return arena_format(kir->arena, "%%%d: %s", instruction->id, problem);
    defined[instruction->id] = true;
  }
  return NULL;
}
