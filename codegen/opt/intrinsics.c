// Each operation becomes one of C's operators, or a call of a helper.
#include "codegen/opt/passes.h"

static Instruction *call(Kir *kir, const char *callee, DType type, Instruction *value) {
  return KIR_CALL_OF(kir, callee, type, value);
}

static Instruction *converted(Kir *kir, Instruction *value, DType to) {
  if (value->type == to) return value;
  const char *callee =
      arena_format(kir->arena, "%s_from_%s", dtype_name(to), dtype_name(value->type));
  return call(kir, callee, dtype_computed(to), value);
}

static Instruction *select_cast(Kir *kir, const Instruction *cast) {
  Instruction *source = cast->args[0];
  DType to = cast->narrow;
  if (!dtype_is_narrow(to) || (dtype_is_integer(to) && dtype_is_float(source->type)))
    return converted(kir, source, to);
  if (dtype_is_integer(to))
    return call(kir, typed_name(kir, "wrap", to), DTYPE_I32, converted(kir, source, DTYPE_I32));
  bool clean = kir->lanes && to == DTYPE_BF16 && cast->canonical_nan;
  return call(kir, typed_name(kir, clean ? "round_clean" : "round", to), DTYPE_F32,
              converted(kir, source, DTYPE_F32));
}

// C's operator, where it means what the op does.
static const char *operator_for(const Kir *kir, const Instruction *instruction, DType type) {
  const OpInfo *info = op_info(instruction->op);
  if (instruction->scalar && instruction->op == OP_SHR) return ">>";
  bool in_lanes = kir->lanes && !instruction->scalar;
  // A vector of 64-bit lanes is a struct of two registers.
  if (in_lanes && dtype_bytes(type) == 8) return NULL;
  if (instruction->op == OP_SELECT) return in_lanes ? NULL : "?";
  if (type == DTYPE_BOOL && instruction->op == OP_NOT) return in_lanes ? NULL : "!";
  if (type == DTYPE_BOOL || info->gives == GIVES_BOOL) return in_lanes ? NULL : info->infix;
  return instruction->scalar || dtype_is_float(type) || info->takes == TAKES_BITS ? info->infix
                                                                                  : NULL;
}

static void select_operation(Kir *kir, Instruction *instruction, const PassOptions *options) {
  const OpInfo *info = op_info(instruction->op);
  DType type = instruction->args[info->arity - 1]->type;
  const char *cheaper = instruction->coarse ? "coarse" : options->fast_math ? "fast" : NULL;
  const char *callee =
      cheaper && type == DTYPE_F32 ? arena_format(kir->arena, "%s_%s", info->name, cheaper) : NULL;
  if (callee && !helpers_define(options->helpers, callee)) callee = NULL;
  bool divides = instruction->op == OP_FLOORDIV || instruction->op == OP_MOD;
  if (kir->lanes && divides && dtype_is_integer(type) &&
      instruction->args[1]->kind == KIR_CONSTANT &&
      instruction->args[1]->constant.integer != INT64_MIN) {
    callee = arena_format(kir->arena, "%s_by_%s", info->name, dtype_name(type));
    instruction->args[1] = kir_number(kir, instruction->args[1]->constant.integer);
  }
  if (options->named_rounding && dtype_is_float(type) &&
      (instruction->op == OP_ADD || instruction->op == OP_SUB || instruction->op == OP_MUL))
    callee = arena_format(kir->arena, "__%c%s_rn", type == DTYPE_F32 ? 'f' : 'd', info->name);
  instruction->text = callee ? NULL : operator_for(kir, instruction, type);
  if (instruction->text) return;
  instruction->kind = KIR_CALL;
  instruction->text = callee ? callee : typed_name(kir, info->name, type);
}

static void select_exchange(Kir *kir, Instruction *exchange, const char *on_cpu,
                            const char *on_gpu) {
  Instruction *value = exchange->args[0], *which = exchange->args[1], *mask = exchange->args[2];
  Instruction *made =
      kir->lanes ? KIR_CALL_OF(kir, typed_name(kir, on_cpu, value->type), value->type, value, which)
                 : KIR_CALL_OF(kir, on_gpu, value->type,
                               mask ? mask : kir_symbol(kir, "0xffffffff"), value, which);
  made->effect = READS;
  made->name = NULL;
  kir_replace(exchange, made);
}

void select_intrinsics(Kir *kir, Instruction *instruction, void *options) {
  switch (instruction->kind) {
  case KIR_OP:
    if (instruction->op == OP_CAST)
      kir_replace(instruction, select_cast(kir, instruction));
    else
      select_operation(kir, instruction, options);
    break;
  case KIR_EXCHANGE: select_exchange(kir, instruction, "lanes_swap", "__shfl_xor_sync"); break;
  case KIR_SHUFFLE: select_exchange(kir, instruction, "lanes_from", "__shfl_sync"); break;
  case KIR_BARRIER: kir_replace(instruction, KIR_EFFECT_OF(kir, "__syncthreads", NULL)); break;
  case KIR_PREFETCH:
    kir_replace(instruction,
                KIR_EFFECT_OF(kir, "__builtin_prefetch",
                              kir_address(kir, instruction->args[0], instruction->index)));
    break;
  default: break;
  }
}
