// What an expression evaluates to while the graph is being built.
#ifndef FUSEC_FRONTEND_VALUE_H
#define FUSEC_FRONTEND_VALUE_H

#include "ir/graph.h"

typedef enum {
  VALUE_UNSET,
  VALUE_POISON, // Its statement failed, and that has been reported.
  VALUE_NONE,
  VALUE_NUMBER, // A bool, i64 or f64, known now.
  VALUE_SIZE,   // An integer that depends on dynamic dims.
  VALUE_TENSOR,
  VALUE_LIST,
  VALUE_SLICE, // A list of start, stop and step.
  VALUE_ELLIPSIS,
  VALUE_TEXT,
  VALUE_DTYPE,
  VALUE_SPREAD, // A list after a '*', on its way into another list or a call.
} ValueKind;

typedef struct Value {
  ValueKind kind;
  // The language's dtype. Inside an operator a tensor's node may be wider, since only the
  // operator's result is rounded.
  DType dtype;
  union {
    int count;    // Of a list.
    int variable; // Of a float tensor: its number on the tape, or 0.
  };
  bool is_weak;    // It promotes as a number does. A tensor may: sqrt(B) is one.
  bool is_wrapped; // An integer that overflowed on its way here, and so is no size.
  union {
    Scalar number;
    const Expr *size;
    const Node *node;
    const struct Value *items;
    const char *text;
  };
} Value;

static inline Value number_value(DType dtype, Scalar number) {
  return (Value){.kind = VALUE_NUMBER, .dtype = dtype, .is_weak = true, .number = number};
}
static inline Value bool_value(bool truth) {
  return number_value(DTYPE_BOOL, (Scalar){.integer = truth});
}
static inline Value integer_value(int64_t integer) {
  return number_value(DTYPE_I64, (Scalar){.integer = integer});
}
static inline Value real_value(double real) {
  return number_value(DTYPE_F64, (Scalar){.real = real});
}
static inline Value size_value(const Expr *size) {
  if (expr_is_constant(size)) return integer_value(size->constant);
  return (Value){.kind = VALUE_SIZE, .dtype = DTYPE_I64, .is_weak = true, .size = size};
}
static inline Value tensor_value(const Node *node, DType dtype) {
  return (Value){.kind = VALUE_TENSOR, .dtype = dtype, .node = node};
}

static inline Value dtype_value(DType dtype) {
  return (Value){.kind = VALUE_DTYPE, .dtype = dtype};
}

static inline bool is_given(Value value) { return value.kind != VALUE_NONE; }
static inline bool is_integer_number(Value value) {
  return value.kind == VALUE_NUMBER && value.dtype == DTYPE_I64;
}
static inline bool is_float_tensor(Value value) {
  return value.kind == VALUE_TENSOR && dtype_is_float(value.dtype);
}

// A value's leaves are a list's items, or else the value itself.
static inline int leaf_count(Value value) { return value.kind == VALUE_LIST ? value.count : 1; }
static inline Value leaf_of(Value value, int i) {
  return value.kind == VALUE_LIST ? value.items[i] : value;
}
static inline int variable_of_leaf(Value leaf) {
  return leaf.kind == VALUE_TENSOR ? leaf.variable : 0;
}

#endif
