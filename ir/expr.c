// The canonical form, and ring arithmetic on it. Terms are sorted by their monomials, which are
// interned too, so adding two expressions is a merge.
#include "ir/expr.h"

#include <string.h>

#include "ir/expr_atoms.h"

enum { MAX_TERMS = 64, MAX_DEGREE = 16, HEAVIEST = 1 << 20 };

// An expression under construction.
typedef struct {
  int64_t constant;
  int count;
  Term terms[MAX_TERMS];
} Sum;

MemoEntry *recall(Algebra *algebra, Recalled operation, const Expr *a, const Expr *b,
                  int64_t number) {
  enum { BITS = 9 };
  if (!algebra->recent) algebra->recent = NEW_ARRAY(algebra->arena, MemoEntry, 1 << BITS);
  uint64_t mixed =
      (((uint64_t)number * 8191 + (uint64_t)(a ? a->id : 0)) * 8191 + (uint64_t)(b ? b->id : 0)) *
          8 +
      operation;
  MemoEntry *place = &algebra->recent[mixed * 0x9E3779B97F4A7C15U >> (64 - BITS)];
  if (place->operation != operation || place->a != a || place->b != b || place->number != number)
    *place = (MemoEntry){a, b, NULL, number, operation};
  return place;
}

// An answer that overflowed must raise the flag each time, so it is not kept.
const Expr *remember(Algebra *algebra, Recalled operation, const Expr *a, const Expr *b,
                     int64_t number, const Expr *result) {
  if (!algebra->overflowed) recall(algebra, operation, a, b, number)->result = result;
  return result;
}

static int64_t checked_add(Algebra *algebra, int64_t a, int64_t b) {
  int64_t sum;
  algebra->overflowed |= __builtin_add_overflow(a, b, &sum);
  return sum;
}

static int64_t checked_mul(Algebra *algebra, int64_t a, int64_t b) {
  int64_t product;
  algebra->overflowed |= __builtin_mul_overflow(a, b, &product);
  return product;
}

static int compare_monomials(const Term *a, const Term *b) {
  if (a->atoms == b->atoms) return 0;
  for (int i = 0; i < a->degree && i < b->degree; i++)
    if (a->atoms[i] != b->atoms[i]) return a->atoms[i]->id - b->atoms[i]->id;
  return a->degree - b->degree;
}

static void sum_term(Algebra *algebra, Sum *sum, Term term) {
  if (term.coefficient == 0) return;
  if (term.degree == 0) {
    sum->constant = checked_add(algebra, sum->constant, term.coefficient);
    return;
  }
  int at = 0;
  while (at < sum->count && compare_monomials(&sum->terms[at], &term) < 0) at++;
  Term *here = &sum->terms[at];
  if (at < sum->count && here->atoms == term.atoms) {
    here->coefficient = checked_add(algebra, here->coefficient, term.coefficient);
    if (here->coefficient == 0) memmove(here, here + 1, sizeof term * (size_t)(--sum->count - at));
  } else if (sum->count == MAX_TERMS) {
    algebra->overflowed = true;
  } else {
    memmove(here + 1, here, sizeof term * (size_t)(sum->count++ - at));
    *here = term;
  }
}

static void sum_scaled(Algebra *algebra, Sum *sum, const Expr *e, int64_t factor) {
  sum->constant = checked_add(algebra, sum->constant, checked_mul(algebra, e->constant, factor));
  for (int i = 0; i < e->term_count; i++) {
    Term term = e->terms[i];
    term.coefficient = checked_mul(algebra, term.coefficient, factor);
    sum_term(algebra, sum, term);
  }
}

static const Expr *intern(Algebra *algebra, const Sum *sum) {
  int64_t key[1 + 2 * MAX_TERMS];
  key[0] = sum->constant;
  for (int i = 0; i < sum->count; i++) {
    key[1 + 2 * i] = sum->terms[i].coefficient;
    key[2 + 2 * i] = (int64_t)(intptr_t)sum->terms[i].atoms;
  }
  size_t key_bytes = sizeof key[0] * (size_t)(1 + 2 * sum->count);
  void **slot = map_slot(algebra->arena, &algebra->expressions, key, key_bytes);
  if (*slot) return *slot;
  Expr *e = NEW(algebra->arena, Expr);
  e->id = (int)algebra->expressions.count;
  e->constant = sum->constant;
  e->term_count = sum->count;
  e->terms = arena_copy(algebra->arena, sum->terms, sizeof(Term) * (size_t)sum->count);
  for (int i = 0; i < sum->count; i++)
    for (int j = 0; j < sum->terms[i].degree; j++) {
      const Atom *atom = sum->terms[i].atoms[j];
      e->variables |= atom->variables;
      e->kinds |= atom->kinds;
      if (e->weight < HEAVIEST) e->weight += 1 + (atom->inner ? atom->inner->weight : 0);
    }
  return *slot = e;
}

// Leaves the terms uninitialised, since clearing them would be most of the cost of an addition.
static void sum_start(Sum *sum, int64_t constant) {
  sum->constant = constant;
  sum->count = 0;
}

static Term term_of(Algebra *algebra, int64_t coefficient, const Atom *const *atoms, int degree) {
  if (degree == 0) return (Term){.coefficient = coefficient};
  size_t bytes = sizeof *atoms * (size_t)degree;
  void **slot = map_slot(algebra->arena, &algebra->monomials, atoms, bytes);
  if (!*slot) *slot = arena_copy(algebra->arena, atoms, bytes);
  return (Term){coefficient, degree, *slot};
}

const Expr *expr_constant(Algebra *algebra, int64_t value) {
  bool small = value >= 0 && value < COUNT_OF(algebra->small);
  if (small && algebra->small[value]) return algebra->small[value];
  const Expr *known = recall(algebra, RECALL_CONSTANT, NULL, NULL, value)->result;
  if (known) return known;
  Sum sum;
  sum_start(&sum, value);
  const Expr *e = remember(algebra, RECALL_CONSTANT, NULL, NULL, value, intern(algebra, &sum));
  if (small) algebra->small[value] = e;
  return e;
}

const Expr *expr_of_term(Algebra *algebra, const Term *term) {
  Sum sum;
  sum_start(&sum, 0);
  sum_term(algebra, &sum, *term);
  return intern(algebra, &sum);
}

const Expr *expr_of_atom(Algebra *algebra, const Atom *atom) {
  Term term = term_of(algebra, 1, &atom, 1);
  return expr_of_term(algebra, &term);
}

const Expr *expr_new_atom(Algebra *algebra, Atom atom) {
  int key[] = {atom.kind, atom.slot, atom.inner ? atom.inner->id : 0,
               atom.extent ? atom.extent->id : 0, (int)atom.variables};
  void **slot = map_slot(algebra->arena, &algebra->atoms, key, sizeof key);
  if (!*slot) {
    atom.id = (int)algebra->atoms.count;
    atom.kinds = 1U << atom.kind;
    if (atom.inner) {
      atom.variables |= atom.inner->variables;
      atom.kinds |= atom.inner->kinds | atom.extent->kinds;
    }
    *slot = arena_copy(algebra->arena, &atom, sizeof atom);
  }
  return expr_of_atom(algebra, *slot);
}

const Expr *expr_dim(Algebra *algebra, int slot, const char *name) {
  return expr_new_atom(algebra, (Atom){.kind = ATOM_DIM, .slot = slot, .name = name});
}

const Expr *expr_variable(Algebra *algebra, int slot, const Expr *extent) {
  if (expr_is(extent, 1)) return expr_constant(algebra, 0);
  const Expr *known = recall(algebra, RECALL_VARIABLE, extent, NULL, slot)->result;
  if (known) return known;
  Atom atom = {.kind = ATOM_VARIABLE, .slot = slot, .extent = extent, .variables = VARIABLE(slot)};
  return remember(algebra, RECALL_VARIABLE, extent, NULL, slot, expr_new_atom(algebra, atom));
}

const Expr *expr_value_atom(Algebra *algebra, int value, Variables variables, const Expr *extent) {
  return expr_new_atom(
      algebra, (Atom){.kind = ATOM_VALUE, .slot = value, .extent = extent, .variables = variables});
}

static const Expr *combine(Algebra *algebra, const Expr *a, const Expr *b, int64_t factor) {
  if (expr_is(b, 0)) return a;
  const Expr *known = recall(algebra, RECALL_SUM, a, b, factor)->result;
  if (known) return known;
  Sum sum;
  sum_start(&sum, 0);
  sum_scaled(algebra, &sum, a, 1);
  sum_scaled(algebra, &sum, b, factor);
  return remember(algebra, RECALL_SUM, a, b, factor, intern(algebra, &sum));
}

const Expr *expr_add(Algebra *algebra, const Expr *a, const Expr *b) {
  return expr_is(a, 0) ? b : combine(algebra, a, b, 1);
}

const Expr *expr_sub(Algebra *algebra, const Expr *a, const Expr *b) {
  return combine(algebra, a, b, -1);
}

const Expr *expr_plus(Algebra *algebra, const Expr *a, int64_t b) {
  return combine(algebra, a, expr_constant(algebra, 1), b);
}

const Expr *expr_times(Algebra *algebra, const Expr *a, int64_t b) {
  return b == 1 ? a : combine(algebra, expr_constant(algebra, 0), a, b);
}

static Term term_product(Algebra *algebra, const Term *a, const Term *b) {
  const Atom *atoms[MAX_DEGREE];
  int degree = a->degree + b->degree;
  if (degree > MAX_DEGREE) {
    algebra->overflowed = true;
    return *a;
  }
  for (int i = 0, j = 0; i + j < degree;) {
    int at = i + j;
    bool first = j == b->degree || (i < a->degree && a->atoms[i]->id < b->atoms[j]->id);
    atoms[at] = first ? a->atoms[i++] : b->atoms[j++];
  }
  return term_of(algebra, checked_mul(algebra, a->coefficient, b->coefficient), atoms, degree);
}

const Expr *expr_mul(Algebra *algebra, const Expr *a, const Expr *b) {
  if (expr_is_constant(b)) return expr_times(algebra, a, b->constant);
  if (expr_is_constant(a)) return expr_times(algebra, b, a->constant);
  Sum sum;
  sum_start(&sum, 0);
  sum_scaled(algebra, &sum, b, a->constant);
  for (int i = 0; i < a->term_count; i++) {
    sum_term(algebra, &sum,
             term_product(algebra, &a->terms[i], &(Term){.coefficient = b->constant}));
    for (int j = 0; j < b->term_count; j++)
      sum_term(algebra, &sum, term_product(algebra, &a->terms[i], &b->terms[j]));
  }
  return intern(algebra, &sum);
}

const Expr *expr_term_quotient(Algebra *algebra, const Term *a, const Term *b) {
  if (a->coefficient == INT64_MIN || a->coefficient % b->coefficient) return NULL;
  const Atom *atoms[MAX_DEGREE];
  int degree = 0, cancelled = 0;
  for (int i = 0; i < a->degree; i++) {
    if (cancelled < b->degree && a->atoms[i] == b->atoms[cancelled])
      cancelled++;
    else
      atoms[degree++] = a->atoms[i];
  }
  if (cancelled < b->degree) return NULL;
  Term quotient = term_of(algebra, a->coefficient / b->coefficient, atoms, degree);
  return expr_of_term(algebra, &quotient);
}

const Atom *expr_as_atom(const Expr *e) {
  bool lone = e->constant == 0 && e->term_count == 1;
  return lone && e->terms[0].coefficient == 1 && e->terms[0].degree == 1 ? e->terms[0].atoms[0]
                                                                         : NULL;
}

int64_t greatest_common_divisor(int64_t a, int64_t b) {
  uint64_t x = a < 0 ? -(uint64_t)a : (uint64_t)a, y = b < 0 ? -(uint64_t)b : (uint64_t)b;
  while (y) {
    uint64_t rest = x % y;
    x = y;
    y = rest;
  }
  return x > INT64_MAX ? 1 : (int64_t)x;
}

int64_t expr_divisor(const Expr *e) {
  int64_t divisor = greatest_common_divisor(e->constant, 0);
  for (int i = 0; i < e->term_count; i++)
    divisor = greatest_common_divisor(divisor, e->terms[i].coefficient);
  return divisor;
}
