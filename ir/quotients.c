#include "ir/quotients.h"

// A quotient that changes more often than this leaves too few whole vectors to pay for the test.
enum { FEWEST_VECTORS = 3 };

static const Expr *hold(void *context, const Atom *atom) {
  HeldQuotients *held = context;
  Algebra *algebra = held->algebra;
  if ((atom->kind != ATOM_DIV && atom->kind != ATOM_MOD) ||
      !(atom->variables & VARIABLE(held->slot)) || !expr_is_constant(atom->extent))
    return NULL;
  const Expr *inner = hold_quotients(held, atom->inner), *divisor = atom->extent,
             *stride = expr_stride(algebra, inner, held->slot);
  if (!stride || !expr_is_constant(stride) || stride->constant < 0 ||
      stride->constant > divisor->constant / (FEWEST_VECTORS * held->lanes) ||
      !expr_never_negative(algebra, inner))
    return (atom->kind == ATOM_DIV ? expr_div : expr_mod)(algebra, inner, divisor);
  const Expr *zero = expr_constant(algebra, 0), *values[MAX_VARIABLES] = {0};
  values[held->slot] = zero;
  int64_t rise = stride->constant * (held->lanes - 1);
  const Expr *first = expr_substitute(algebra, inner, values),
             *quotient = expr_div(algebra, first, divisor),
             *last = expr_div(algebra, expr_plus(algebra, first, rise), divisor);
  held->changes =
      expr_add(algebra, held->changes ? held->changes : zero, expr_sub(algebra, last, quotient));
  held->changes_per_vector += (double)rise / (double)divisor->constant;
  return atom->kind == ATOM_DIV ? quotient
                                : expr_sub(algebra, inner, expr_mul(algebra, quotient, divisor));
}

const Expr *hold_quotients(HeldQuotients *held, const Expr *index) {
  bool divides = expr_has(index, ATOM_DIV) || expr_has(index, ATOM_MOD);
  return divides ? expr_rewrite(held->algebra, index, hold, held) : index;
}
