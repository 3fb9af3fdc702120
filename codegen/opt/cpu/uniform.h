// Values that all the lanes of a CPU's vector share.
#ifndef FUSEC_CODEGEN_OPT_CPU_UNIFORM_H
#define FUSEC_CODEGEN_OPT_CPU_UNIFORM_H

#include "codegen/opt/passes.h"

// Whether it is the same in every lane, given that its arguments are.
static inline bool keeps_lanes_alike(const Instruction *value) {
  switch (value->kind) {
  case KIR_CONSTANT:
  case KIR_OP: return true;
  case KIR_INDEX:
  case KIR_TEST: return !kir_names_lane(value);
  case KIR_LOAD:
    return value->args[0]->kind == KIR_PARAMETER && !value->op && !kir_names_lane(value);
  default: return false;
  }
}

#endif
