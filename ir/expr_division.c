// Bounds, and the division that they make possible: (i * D + j) / D is i because 0 <= j < D.
#include "ir/expr_atoms.h"

static bool size_never_negative(const Expr *size);

static bool atom_never_negative(Algebra *algebra, const Atom *atom) {
  if (atom->kind == ATOM_MOD) return atom->variables || size_never_negative(atom->extent);
  if (atom->kind != ATOM_DIV) return true;
  if (atom->variables) return expr_never_negative(algebra, atom->inner);
  return size_never_negative(atom->inner) && size_never_negative(atom->extent);
}

static bool size_never_negative(const Expr *size) {
  if (size->constant < 0) return false;
  for (int i = 0; i < size->term_count; i++) {
    if (size->terms[i].coefficient < 0) return false;
    for (int j = 0; j < size->terms[i].degree; j++)
      if (!atom_never_negative(NULL, size->terms[i].atoms[j])) return false;
  }
  return true;
}

static bool atom_varies(const Atom *atom) {
  return atom->variables || atom->kinds & (1U << ATOM_VALUE | 1U << ATOM_GUARDED);
}

static bool expr_varies(const Expr *e) {
  return e->variables || expr_has(e, ATOM_VALUE) || expr_has(e, ATOM_GUARDED);
}

static const Expr *atom_highest(Algebra *algebra, const Atom *atom) {
  if (!atom_varies(atom)) return expr_of_atom(algebra, atom);
  if (atom->kind != ATOM_DIV) return expr_plus(algebra, atom->extent, -1);
  const Expr *top = expr_highest(algebra, atom->inner);
  if (!top) return NULL;
  const Expr *whole = expr_exact_div(algebra, expr_plus(algebra, top, 1), atom->extent);
  return whole ? expr_plus(algebra, whole, -1) : expr_div(algebra, top, atom->extent);
}

// A term that varies is a product of factors that are at least 0, so one of its bounds is 0.
static const Expr *bound(Algebra *algebra, const Expr *e, bool highest) {
  if (!expr_varies(e)) return e;
  const Expr *total = expr_constant(algebra, e->constant);
  for (const Term *term = e->terms; term < e->terms + e->term_count; term++) {
    bool varies = false, signless = true;
    for (int i = 0; i < term->degree; i++) {
      varies |= atom_varies(term->atoms[i]);
      signless &= atom_never_negative(algebra, term->atoms[i]);
    }
    if (varies && !signless) return NULL;
    if (varies && (term->coefficient > 0) != highest) continue;
    const Expr *extreme = expr_constant(algebra, term->coefficient);
    for (int i = 0; i < term->degree; i++) {
      const Expr *factor = atom_highest(algebra, term->atoms[i]);
      if (!factor) return NULL;
      extreme = expr_mul(algebra, extreme, factor);
    }
    total = expr_add(algebra, total, extreme);
  }
  return total;
}

const Expr *expr_lowest(Algebra *algebra, const Expr *e) { return bound(algebra, e, false); }
const Expr *expr_highest(Algebra *algebra, const Expr *e) { return bound(algebra, e, true); }

bool expr_never_negative(Algebra *algebra, const Expr *e) {
  const Expr *lowest = expr_lowest(algebra, e);
  return lowest && size_never_negative(lowest);
}

bool expr_always_negative(Algebra *algebra, const Expr *e) {
  return expr_never_negative(algebra, expr_plus(algebra, expr_times(algebra, e, -1), -1));
}

static bool expr_within(Algebra *algebra, const Expr *e, const Expr *extent) {
  return expr_never_negative(algebra, e) &&
         expr_always_negative(algebra, expr_sub(algebra, e, extent));
}

const Expr *expr_guarded(Algebra *algebra, const Expr *inner, const Expr *extent) {
  if (expr_within(algebra, inner, extent)) return inner;
  return expr_new_atom(algebra, (Atom){.kind = ATOM_GUARDED, .inner = inner, .extent = extent});
}

// The term to divide by in long division: one of the highest degree.
static Term leading_term(const Expr *e) {
  Term leading = {.coefficient = e->constant};
  for (int i = 0; i < e->term_count; i++)
    if (e->terms[i].degree > leading.degree) leading = e->terms[i];
  return leading;
}

// Writes a as quotient * b + rest, taking out every term that b's leading term divides.
static const Expr *long_divide(Algebra *algebra, const Expr *a, const Expr *b, const Expr **rest) {
  enum { MOST_STEPS = 64 };
  Term leading = leading_term(b);
  const Expr *quotient = expr_constant(algebra, 0);
  for (int step = 0; step < MOST_STEPS; step++) {
    const Expr *part = NULL;
    for (int i = 0; i < a->term_count && !part; i++)
      part = expr_term_quotient(algebra, &a->terms[i], &leading);
    if (!part && leading.degree == 0)
      part = expr_constant(algebra, floor_div(a->constant, b->constant));
    if (!part || expr_is(part, 0)) break;
    quotient = expr_add(algebra, quotient, part);
    a = expr_sub(algebra, a, expr_mul(algebra, part, b));
  }
  *rest = a;
  return quotient;
}

const Expr *expr_exact_div(Algebra *algebra, const Expr *a, const Expr *b) {
  if (expr_is(b, 0)) return NULL;
  const Expr *rest, *quotient = long_divide(algebra, a, b, &rest);
  return expr_is(rest, 0) ? quotient : NULL;
}

// Finds a factor g of the constant b for which a is g * coarse + fine with 0 <= fine < g. The fine
// part cannot change a / b, so that is coarse / (b / g).
static int64_t shared_factor(Algebra *algebra, const Expr *a, const Expr *b, const Expr **coarse,
                             const Expr **fine) {
  if (!expr_is_constant(b) || b->constant < 0) return 0;
  for (int i = 0; i < a->term_count; i++) {
    int64_t factor = greatest_common_divisor(a->terms[i].coefficient, b->constant);
    if (factor == 1 || factor == b->constant) continue;
    *coarse = long_divide(algebra, a, expr_constant(algebra, factor), fine);
    if (expr_within(algebra, *fine, expr_constant(algebra, factor))) return factor;
  }
  return 0;
}

// The quotient, if it is settled once each coefficient is taken to the nearest multiple of b, or
// NULL. So (599 * i + j + 300) / 600 is i, where i and j are below 300.
static const Expr *nearest_quotient(Algebra *algebra, const Expr *a, const Expr *b) {
  if (!expr_is_constant(b) || b->constant < 0) return NULL;
  const Expr *quotient = expr_constant(algebra, 0);
  for (int i = 0; i < a->term_count; i++) {
    Term term = a->terms[i];
    int64_t excess = floor_mod(term.coefficient, b->constant);
    term.coefficient = floor_div(term.coefficient, b->constant) + (excess > b->constant - excess);
    quotient = expr_add(algebra, quotient, expr_of_term(algebra, &term));
  }
  const Expr *lowest = expr_lowest(algebra, expr_sub(algebra, a, expr_mul(algebra, quotient, b)));
  if (!lowest || !expr_is_constant(lowest)) return NULL;
  quotient = expr_plus(algebra, quotient, floor_div(lowest->constant, b->constant));
  return expr_within(algebra, expr_sub(algebra, a, expr_mul(algebra, quotient, b)), b) ? quotient
                                                                                       : NULL;
}

static const Expr *divide(Algebra *algebra, AtomKind kind, const Expr *a, const Expr *b) {
  const Expr *zero = expr_constant(algebra, 0);
  if (expr_is(b, 0)) return zero;
  if (expr_is_constant(a) && expr_is_constant(b))
    return expr_constant(algebra,
                         (kind == ATOM_DIV ? floor_div : floor_mod)(a->constant, b->constant));
  // An index's divisor is a size with elements in it, but a dim may be 0, and then B * S // S is 0.
  if (!expr_varies(a) && !expr_is_constant(b))
    return expr_new_atom(algebra, (Atom){.kind = kind, .inner = a, .extent = b});

  const Expr *rest, *whole = long_divide(algebra, a, b, &rest);
  if (expr_is(rest, 0) || expr_within(algebra, rest, b)) return kind == ATOM_DIV ? whole : rest;
  const Expr *nearest = expr_varies(a) ? nearest_quotient(algebra, a, b) : NULL;
  if (nearest)
    return kind == ATOM_DIV ? nearest : expr_sub(algebra, a, expr_mul(algebra, nearest, b));
  // Generated code divides only what is not negative.
  if (expr_varies(a) && !expr_never_negative(algebra, rest)) {
    rest = a;
    whole = zero;
  }
  const Expr *coarse, *fine, *part;
  const Atom *lone = expr_as_atom(rest);
  int64_t factor = shared_factor(algebra, rest, b, &coarse, &fine);
  if (factor) {
    part = divide(algebra, kind, coarse, expr_constant(algebra, b->constant / factor));
    if (kind == ATOM_MOD) part = expr_add(algebra, expr_times(algebra, part, factor), fine);
  } else if (lone && lone->variables && lone->kind == ATOM_DIV && kind == ATOM_DIV) {
    part = divide(algebra, kind, lone->inner, expr_mul(algebra, lone->extent, b));
  } else if (lone && lone->variables && lone->kind == ATOM_MOD && kind == ATOM_MOD &&
             expr_exact_div(algebra, lone->extent, b)) {
    part = divide(algebra, kind, lone->inner, b);
  } else {
    part = expr_new_atom(algebra, (Atom){.kind = kind, .inner = rest, .extent = b});
  }
  return kind == ATOM_DIV ? expr_add(algebra, whole, part) : part;
}

const Expr *expr_div(Algebra *algebra, const Expr *a, const Expr *b) {
  const Expr *known = recall(algebra, RECALL_DIV, a, b, 0)->result;
  return known ? known : remember(algebra, RECALL_DIV, a, b, 0, divide(algebra, ATOM_DIV, a, b));
}

const Expr *expr_mod(Algebra *algebra, const Expr *a, const Expr *b) {
  const Expr *known = recall(algebra, RECALL_MOD, a, b, 0)->result;
  return known ? known : remember(algebra, RECALL_MOD, a, b, 0, divide(algebra, ATOM_MOD, a, b));
}

const Expr *expr_recombine(Algebra *algebra, const Expr *e) {
  for (const Term *term = e->terms; term < e->terms + e->term_count; term++) {
    const Atom *atom = term->atoms[0];
    if (term->degree > 1 || atom->kind != ATOM_MOD || !atom->variables) continue;
    const Expr *multiple =
        expr_mul(algebra, expr_div(algebra, atom->inner, atom->extent), atom->extent);
    const Expr *zero =
        expr_sub(algebra, atom->inner, expr_add(algebra, multiple, expr_of_atom(algebra, atom)));
    const Expr *other = expr_add(algebra, e, expr_times(algebra, zero, term->coefficient));
    if (other->weight < e->weight) return expr_recombine(algebra, other);
  }
  return e;
}

const Expr *expr_ceil_div(Algebra *algebra, const Expr *a, int64_t b) {
  return expr_div(algebra, expr_plus(algebra, a, b - 1), expr_constant(algebra, b));
}
