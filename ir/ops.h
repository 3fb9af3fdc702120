// The table in ops.def, as an enum and as data.
#ifndef FUSEC_IR_OPS_H
#define FUSEC_IR_OPS_H

#include "ir/dtype.h"

typedef enum {
#define OP(id, ...) OP_##id,
#include "ir/ops.def"
#undef OP
  OP_COUNT,
} Op;

typedef enum {
  CLASS_SOURCE,
  CLASS_ELEMENTWISE,
  CLASS_REDUCTION,
  CLASS_SCAN,
  CLASS_SELECTION,
  CLASS_VIEW,
  CLASS_MOVEMENT,
  CLASS_SCATTER,
  CLASS_LIBRARY,
} OpClass;

// Sets of dtypes, a bit each.
enum {
  TAKES_BOOL = 1 << DTYPE_BOOL,
  TAKES_INT = 1 << DTYPE_I32 | 1 << DTYPE_I64,
  TAKES_FLOAT = 1 << DTYPE_F32 | 1 << DTYPE_F64,
  TAKES_NUMBER = TAKES_INT | TAKES_FLOAT,
  TAKES_BITS = TAKES_INT | TAKES_BOOL,
  TAKES_ANY = (1 << DTYPE_COUNT) - 1,
};

typedef struct {
  const char *name;
  OpClass class;
  int arity;
  unsigned takes;
  enum { GIVES_SAME, GIVES_BOOL } gives;
  const char *infix;
  int flops, instructions, special;
} OpInfo;

const OpInfo *op_info(Op op);

static inline bool op_is(Op op, OpClass class) { return op_info(op)->class == class; }
// Whether it has a state that takes terms along some axes.
static inline bool op_combines(Op op) {
  return op_is(op, CLASS_REDUCTION) || op_is(op, CLASS_SCAN) || op_is(op, CLASS_SELECTION);
}

// Below this, an exponential is exactly 0 in every type.
enum { VANISHING_EXPONENT = -800 };

#endif
