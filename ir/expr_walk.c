// Rewriting, evaluating and printing expressions.
#include <inttypes.h>

#include "ir/expr_atoms.h"

static const Expr *rewrite_atom(Algebra *algebra, const Atom *atom, AtomRewrite *replace,
                                void *context) {
  const Expr *replaced = replace(context, atom);
  if (replaced) return replaced;
  const Expr *inner = atom->inner ? expr_rewrite(algebra, atom->inner, replace, context) : NULL;
  if (atom->kind == ATOM_VARIABLE) return expr_variable(algebra, atom->slot, atom->extent);
  if (inner == atom->inner) return expr_of_atom(algebra, atom);
  if (atom->kind == ATOM_GUARDED) return expr_guarded(algebra, inner, atom->extent);
  return (atom->kind == ATOM_DIV ? expr_div : expr_mod)(algebra, inner, atom->extent);
}

const Expr *expr_rewrite(Algebra *algebra, const Expr *e, AtomRewrite *replace, void *context) {
  const Expr *total = expr_constant(algebra, e->constant);
  for (const Term *term = e->terms; term < e->terms + e->term_count; term++) {
    const Expr *product = rewrite_atom(algebra, term->atoms[0], replace, context);
    for (int i = 1; i < term->degree; i++)
      product = expr_mul(algebra, product, rewrite_atom(algebra, term->atoms[i], replace, context));
    total = expr_add(algebra, total, expr_times(algebra, product, term->coefficient));
  }
  return total;
}

static const Expr *value_of_variable(void *values, const Atom *atom) {
  return atom->kind == ATOM_VARIABLE ? ((const Expr **)values)[atom->slot] : NULL;
}

const Expr *expr_substitute(Algebra *algebra, const Expr *e, const Expr *const *values) {
  return e->variables ? expr_rewrite(algebra, e, value_of_variable, (void *)values) : e;
}

void expr_each_atom(const Expr *e, void (*visit)(void *context, const Atom *atom), void *context) {
  for (const Term *term = e->terms; term < e->terms + e->term_count; term++)
    for (int i = 0; i < term->degree; i++) {
      if (term->atoms[i]->inner) expr_each_atom(term->atoms[i]->inner, visit, context);
      visit(context, term->atoms[i]);
    }
}

const Expr *expr_stride(Algebra *algebra, const Expr *e, int slot) {
  const Expr *stride = expr_constant(algebra, 0);
  if (!(e->variables & VARIABLE(slot))) return stride;
  const Expr *known = recall(algebra, RECALL_STRIDE, e, NULL, slot)->result;
  if (known) return known;
  for (const Term *term = e->terms; term < e->terms + e->term_count; term++) {
    const Expr *factor = expr_constant(algebra, term->coefficient);
    int uses = 0;
    for (int i = 0; i < term->degree; i++) {
      const Atom *atom = term->atoms[i];
      if (!(atom->variables & VARIABLE(slot)))
        factor = expr_mul(algebra, factor, expr_of_atom(algebra, atom));
      else if (atom->kind != ATOM_VARIABLE || uses++)
        return NULL;
    }
    if (uses && (factor->variables || expr_has(factor, ATOM_VALUE))) return NULL;
    if (uses) stride = expr_add(algebra, stride, factor);
  }
  return remember(algebra, RECALL_STRIDE, e, NULL, slot, stride);
}

static int64_t saturate(__int128 value) {
  return value > INT64_MAX ? INT64_MAX : value < -INT64_MAX ? -INT64_MAX : (int64_t)value;
}

static int64_t atom_value(const Atom *atom, const int64_t *dims) {
  if (atom->kind == ATOM_DIM) return dims[atom->slot];
  INVARIANT(atom->kind == ATOM_DIV || atom->kind == ATOM_MOD);
  int64_t a = expr_value(atom->inner, dims), b = expr_value(atom->extent, dims);
  return atom->kind == ATOM_DIV ? floor_div(a, b) : floor_mod(a, b);
}

int64_t expr_value(const Expr *size, const int64_t *dims) {
  if (expr_is_constant(size)) return size->constant;
  __int128 total = size->constant;
  for (const Term *term = size->terms; term < size->terms + size->term_count; term++) {
    int64_t product = term->coefficient;
    for (int i = 0; i < term->degree; i++)
      product = saturate((__int128)product * atom_value(term->atoms[i], dims));
    total += product;
  }
  return saturate(total);
}

static bool atom_is_unknown(const Atom *atom, const int64_t *dims) {
  return atom->kind == ATOM_DIM
             ? dims[atom->slot] == UNKNOWN_DIM
             : expr_is_unknown(atom->inner, dims) || expr_is_unknown(atom->extent, dims);
}

bool expr_is_unknown(const Expr *size, const int64_t *dims) {
  for (const Term *term = size->terms; term < size->terms + size->term_count; term++)
    for (int i = 0; i < term->degree; i++)
      if (atom_is_unknown(term->atoms[i], dims)) return true;
  return false;
}

int expr_solve(const Expr *size, int64_t value, int64_t *dims) {
  const Atom *unknown = NULL;
  for (const Term *term = size->terms; term < size->terms + size->term_count; term++)
    for (int i = 0, uses = 0; i < term->degree; i++) {
      const Atom *atom = term->atoms[i];
      if (!atom_is_unknown(atom, dims)) continue;
      if (atom->kind != ATOM_DIM || (unknown && unknown != atom) || uses++) return -1;
      unknown = atom;
    }
  if (!unknown) return -1;
  int64_t *dim = &dims[unknown->slot];
  *dim = 0;
  __int128 start = expr_value(size, dims);
  *dim = 1;
  __int128 slope = expr_value(size, dims) - start;
  *dim = slope ? saturate((value - start) / slope) : UNKNOWN_DIM;
  if (*dim >= 0 && expr_value(size, dims) == value) return unknown->slot;
  *dim = UNKNOWN_DIM;
  return -1;
}

static void print_expr(Text *out, const Expr *e);

static void print_operand(Text *out, const Expr *e) {
  bool bare = expr_is_constant(e) || expr_as_atom(e);
  text_put(out, bare ? "" : "(");
  print_expr(out, e);
  text_put(out, bare ? "" : ")");
}

static void print_atom(Text *out, const Atom *atom) {
  if (atom->kind == ATOM_DIM) {
    text_put(out, atom->name);
  } else if (!atom->inner) {
    text_format(out, "%s%d", atom->kind == ATOM_VARIABLE ? "i" : "%", atom->slot);
  } else {
    text_put(out, "(");
    print_operand(out, atom->inner);
    text_put(out, atom->kind == ATOM_DIV ? " // " : atom->kind == ATOM_MOD ? " % " : " within ");
    print_operand(out, atom->extent);
    text_put(out, ")");
  }
}

static void print_expr(Text *out, const Expr *e) {
  for (int i = 0; i <= e->term_count; i++) {
    Term term = i < e->term_count ? e->terms[i] : (Term){.coefficient = e->constant};
    if (term.coefficient == 0 && i > 0) break;
    bool negative = term.coefficient < 0;
    uint64_t magnitude = negative ? -(uint64_t)term.coefficient : (uint64_t)term.coefficient;
    text_put(out, i ? (negative ? " - " : " + ") : (negative ? "-" : ""));
    bool shown = magnitude != 1 || term.degree == 0;
    if (shown) text_format(out, "%" PRIu64, magnitude);
    for (int j = 0; j < term.degree; j++) {
      text_put(out, shown || j ? " * " : "");
      print_atom(out, term.atoms[j]);
    }
  }
}

const char *expr_string(Arena *arena, const Expr *size) {
  Text text = {.arena = arena};
  print_expr(&text, size);
  return text_string(&text);
}
