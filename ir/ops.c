#include "ir/ops.h"

#include <stddef.h>

static const OpInfo table[OP_COUNT] = {
#define OP(id, name, class, arity, operands, result, ...)                                          \
  {name, CLASS_##class, arity, TAKES_##operands, GIVES_##result, __VA_ARGS__},
#include "ir/ops.def"
#undef OP
};

const OpInfo *op_info(Op op) { return &table[op]; }
