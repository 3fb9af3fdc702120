// Makes a body's values. Equal ones are made once, and what is plain from an index is folded.
#ifndef FUSEC_PASSES_BODY_VALUES_H
#define FUSEC_PASSES_BODY_VALUES_H

#include "ir/body.h"
#include "ir/target.h"

typedef enum {
  FORM_PLAIN,
  FORM_ONLINE,  // Two reductions share a sweep where the numerics allow.
  FORM_CHUNKED, // A scan waits for the totals of its row's chunks.
  FORM_COUNT,
} BodyForm;

typedef struct {
  Arena *arena;   // For the body.
  Arena *scratch; // For what is only needed to make it.
  Algebra *algebra;
  Body *body;
  Map interned;
  TargetKind target;
  BodyForm form;
  bool moves_bits; // A narrow float that is only moved is stored with the bits that it came with.
  const Operator *origin; // Of the values that are being made.
} Builder;

// Fills in the id, the axes, the phase, the guards that the index implies, and the
// arguments that the index names. `axes`, `phase` and `needs_grid_reduction` may already hold a
// lower bound, and `magnitude` an upper one.
const Value *value_add(Builder *builder, Value value);

const Value *value_constant(Builder *builder, DType dtype, Scalar constant);
const Value *value_index(Builder *builder, DType type, const Expr *index);
const Value *value_test(Builder *builder, const Expr *index);
const Value *value_cast(Builder *builder, const Value *value, DType dtype);
const Value *value_bitcast(Builder *builder, const Value *value, DType from, DType to);
const Value *value_op(Builder *builder, Op op, const Value *const *args, bool coarse);
const Value *value_call(Builder *builder, const char *callee, DType type, int count,
                        const Value *const *args);
// `store` has its node and its index, and may have axes and an op.
const Value *value_store(Builder *builder, Value store, const Value *value);

#define VALUE_OP_OF(builder, op, ...) value_op(builder, op, (const Value *[]){__VA_ARGS__}, false)

#endif
