// Turns "this node, at this index" into a value, and does the same for all that it needs.
#ifndef FUSEC_PASSES_BODY_INLINE_H
#define FUSEC_PASSES_BODY_INLINE_H

#include "passes/body/domain.h"
#include "passes/body/values.h"
#include "passes/planner.h"

enum { SHORT_REDUCTION = 8 }; // Terms, which are written out unless they have an axis to run along.

typedef struct {
  Planner *planner;
  Domain *domain;
  Builder builder;
  bool may_cross; // The root being lowered has one element for each column.
  Map indices, inlined;
  Refusal refusal;
} Inliner;

static inline const Value *refuse(Inliner *inliner, Refusal reason) {
  inliner->refusal = reason;
  return NULL;
}

// NULL if the domain has a request, or with a refusal if the value cannot be had in this domain.
const Value *inline_value(Inliner *inliner, const Node *node, const Index *index);

// A new axis for a reduction of its own, or -1 if there is no room.
int add_nested_axis(Inliner *inliner, const Expr *count);

#endif
