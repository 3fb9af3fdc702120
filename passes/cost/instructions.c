#include "passes/cost/instructions.h"

int value_instructions(const Value *value) {
  switch (value->kind) {
  case VALUE_CONSTANT:
  case VALUE_WEIGHT: return 0;
  case VALUE_OP:
    if (value->op == OP_CAST) return dtype_is_narrow(value->narrow) ? 2 : 1;
    return value->coarse ? op_info(value->op)->instructions * 2 / 3
                         : op_info(value->op)->instructions;
  case VALUE_CALL:
    if (value->arg_count == 1 && value->type != value->args[0]->type) return 1; // A bitcast.
    return value->arg_count == 4 ? 2 : 4;
  case VALUE_RANDOM: return op_info(OP_RANDOM)->instructions;
  case VALUE_SCAN: return 2 * value_instructions(value->args[0]) + 3;
  case VALUE_REDUCE: {
    const ReducerInfo *info = reducer_info(value->reducer);
    return info->instructions * value->arg_count / info->term_size;
  }
  default: return 1 + dtype_is_narrow(value->narrow);
  }
}

int sweep_packing(const Sweep *sweep) {
  int bytes = 1;
  ARRAY_EACH (each, sweep->each) {
    const Value *value = *each;
    bool is_access = value_is_access(value);
    if ((!is_access && value->kind != VALUE_OP) || value->guard_count ||
        dtype_is_float(value->type) ||
        dtype_bytes(is_access ? value->narrow : value->type) > (is_access ? 2 : 4))
      return 0;
    if (dtype_bytes(value->narrow) == 2) bytes = 2;
  }
  return 4 / bytes;
}

bool is_recomputed_in_sweeps(const Part *part, const Value *value) {
  if (!(value->axes & axes_set(part->body->nested)) || part->storage[value->id].place) return false;
  ARRAY_EACH (user, part->body->values) {
    for (int i = 0; part->storage[(*user)->id].first_sweep >= 0 && i < (*user)->arg_count; i++)
      if ((*user)->args[i] == value) return true;
  }
  return false;
}
