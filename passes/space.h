// The space that a part loops over: the axes of one tensor, its anchor, cut into factors.
//
// Lowering discovers how to cut. When an address divides an axis by 128, it wishes that axis were
// two; when a concat picks its piece by a short axis, it wishes that axis unrolled. It then starts
// again in the better space, where the division or the choice is gone.
#ifndef FUSEC_PASSES_SPACE_H
#define FUSEC_PASSES_SPACE_H

#include "ir/body.h"
#include "passes/index.h"

typedef struct {
  const Expr *extent;
  int axis; // Of the anchor.
  bool reduced;
  bool unrolled; // The body is written out for each of its values, and has no such axis.
} Factor;

typedef struct {
  Algebra *algebra;
  const Shape *anchor;
  int count;
  Factor factors[MAX_AXES]; // Factor i is the variable in slot i.
  struct {
    enum { WISH_NOTHING, WISH_SPLIT, WISH_UNROLL } kind;
    int slot;
    const Expr *inner;
  } wish;
} Space;

Space space_of(Algebra *algebra, const Shape *anchor, unsigned reduced_axes);

// Grants the wish, if there is one.
bool space_improve(Space *space);

// Both return whether there is a wish now.
bool space_wish_undivided(Space *space, const Expr *index);
bool space_wish_constant(Space *space, const Expr *index);

Variables space_reduced(const Space *space);
Variables space_parallel(const Space *space);
Variables space_unrolled(const Space *space);
const Expr *space_extent(const Space *space, Variables factors);
// Row-major, among these factors.
const Expr *space_position(const Space *space, Variables factors);
Index space_anchor_index(const Space *space);

// How many combinations of values the unrolled ones among these factors have, and the nth of them.
int space_copies(const Space *space, Variables factors);
Index space_copy(const Space *space, Variables factors, int nth, const Index *index);

#endif
