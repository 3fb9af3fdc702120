#include "passes/space.h"

#include <string.h>

enum { MOST_COPIES = 8 };

Space space_of(Algebra *algebra, const Shape *anchor, unsigned reduced_axes) {
  Space space = {.algebra = algebra, .anchor = anchor};
  for (int axis = 0; axis < anchor->rank; axis++)
    if (!expr_is(anchor->sizes[axis], 1))
      space.factors[space.count++] =
          (Factor){anchor->sizes[axis], axis, reduced_axes >> axis & 1, false};
  return space;
}

bool space_improve(Space *space) {
  Factor *factor = &space->factors[space->wish.slot];
  if (space->wish.kind == WISH_NOTHING) return false;
  if (space->wish.kind == WISH_UNROLL) {
    factor->unrolled = true;
  } else {
    memmove(factor + 1, factor, sizeof *factor * (size_t)(space->count++ - space->wish.slot));
    factor[0].extent = expr_exact_div(space->algebra, factor->extent, space->wish.inner);
    factor[1].extent = space->wish.inner;
  }
  space->wish.kind = WISH_NOTHING;
  return true;
}

static void wish_for_atom(void *context, const Atom *atom) {
  Space *space = context;
  if (atom->kind != ATOM_DIV && atom->kind != ATOM_MOD) return;
  for (int slot = 0; slot < space->count && !space->wish.kind && space->count < MAX_AXES; slot++) {
    if (!(atom->variables & VARIABLE(slot))) continue;
    const Expr *stride = expr_stride(space->algebra, atom->inner, slot);
    const Expr *inner = stride ? expr_exact_div(space->algebra, atom->extent, stride) : NULL;
    if (!inner || expr_is(inner, 1)) continue;
    const Expr *outer = expr_exact_div(space->algebra, space->factors[slot].extent, inner);
    if (!outer || expr_is(outer, 1) || expr_is(outer, 0)) continue;
    space->wish.kind = WISH_SPLIT;
    space->wish.slot = slot;
    space->wish.inner = inner;
  }
}

bool space_wish_undivided(Space *space, const Expr *index) {
  if (index->variables && (expr_has(index, ATOM_DIV) || expr_has(index, ATOM_MOD)))
    expr_each_atom(index, wish_for_atom, space);
  return space->wish.kind;
}

bool space_wish_constant(Space *space, const Expr *index) {
  if (space_wish_undivided(space, index)) return true;
  if (!index->variables || index->kinds != 1U << ATOM_VARIABLE) return false;
  const Expr *copies = space_extent(space, index->variables | space_unrolled(space));
  if (!expr_is_constant(copies) || copies->constant > MOST_COPIES || copies->constant < 2)
    return false;
  space->wish.kind = WISH_UNROLL;
  space->wish.slot = __builtin_ctz(index->variables);
  return true;
}

Variables space_reduced(const Space *space) {
  Variables set = 0;
  for (int slot = 0; slot < space->count; slot++)
    if (space->factors[slot].reduced) set |= VARIABLE(slot);
  return set;
}

Variables space_parallel(const Space *space) {
  return (VARIABLE(space->count) - 1) & ~space_reduced(space);
}

Variables space_unrolled(const Space *space) {
  Variables set = 0;
  for (int slot = 0; slot < space->count; slot++)
    if (space->factors[slot].unrolled) set |= VARIABLE(slot);
  return set;
}

const Expr *space_extent(const Space *space, Variables factors) {
  const Expr *extent = expr_constant(space->algebra, 1);
  for (; factors; factors &= factors - 1)
    extent = expr_mul(space->algebra, extent, space->factors[__builtin_ctz(factors)].extent);
  return extent;
}

const Expr *space_position(const Space *space, Variables factors) {
  Algebra *algebra = space->algebra;
  const Expr *position = expr_constant(algebra, 0);
  for (; factors; factors &= factors - 1) {
    int slot = __builtin_ctz(factors);
    const Expr *extent = space->factors[slot].extent;
    position = expr_add(algebra, expr_mul(algebra, position, extent),
                        expr_variable(algebra, slot, extent));
  }
  return position;
}

Index space_anchor_index(const Space *space) {
  Index index = {0};
  for (int axis = 0; axis < space->anchor->rank; axis++) {
    Variables factors = 0;
    for (int slot = 0; slot < space->count; slot++)
      if (space->factors[slot].axis == axis) factors |= VARIABLE(slot);
    index.at[axis] = space_position(space, factors);
  }
  return index;
}

int space_copies(const Space *space, Variables factors) {
  return (int)space_extent(space, factors & space_unrolled(space))->constant;
}

Index space_copy(const Space *space, Variables factors, int nth, const Index *index) {
  factors &= space_unrolled(space);
  if (!factors) return *index;
  const Expr *values[MAX_VARIABLES] = {0};
  for (int slot = space->count - 1; slot >= 0; slot--) {
    if (!(factors & VARIABLE(slot))) continue;
    int extent = (int)space->factors[slot].extent->constant;
    values[slot] = expr_constant(space->algebra, nth % extent);
    nth /= extent;
  }
  return index_substitute(space->algebra, index, values);
}
