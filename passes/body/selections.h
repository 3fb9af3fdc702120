// topk's values and positions, as values of a body.
#ifndef FUSEC_PASSES_BODY_SELECTIONS_H
#define FUSEC_PASSES_BODY_SELECTIONS_H

#include "passes/body/values.h"

// A term and its position, as integers that sort as topk does.
typedef struct {
  const Value *order; // As wide as the term. It is the same for all NaNs, and for both zeros.
  const Value *tie;   // An i32 that falls with the position. Its lowest bit tells -0 from 0.
} Key;

Key key_of(Builder *builder, const Value *term, const Expr *position);
const Value *key_term(Builder *builder, Key key, DType type);
const Value *key_position(Builder *builder, Key key);

// The key with this rank among the `k` best of the body's row.
Key key_selected(Builder *builder, Key each, const Expr *k, const Expr *rank);

// Whether the selection's rows are so short that each had better be one thread's or lane's work.
bool selection_is_written_out(const Node *selection, TargetKind target);
enum { LONGEST_WRITTEN_OUT = 32 };
// Then it is elementwise operations on the keys, which come in order.
Key key_among(Builder *builder, const Key *keys, int count, int k, const Expr *rank);

#endif
