// Index expressions as C.
#include <inttypes.h>

#include "codegen/print/printer.h"

static bool is_plainly_natural(const Expr *size) {
  bool natural = size->constant >= 0 && size->kinds <= 1U << ATOM_DIM;
  for (int i = 0; i < size->term_count; i++) natural &= size->terms[i].coefficient > 0;
  return natural;
}

static bool is_unsigned(const Printer *printer, const Expr *index) {
  const Atom *atom = expr_as_atom(index);
  if (!atom || printer->kir->lanes || atom->kind == ATOM_VARIABLE || atom->kind == ATOM_DIM)
    return false;
  return atom->inner ? is_unsigned(printer, atom->inner)
                     : printer->kir->instructions.items[atom->slot]->kind == KIR_SYMBOL;
}

static Phrase division_phrase(const Printer *printer, const Atom *atom) {
  Phrase dividend = index_phrase(printer, atom->inner);
  const char *a = bracketed(printer, dividend, MULTIPLICATIVE),
             *b = bracketed(printer, index_phrase(printer, atom->extent), PRIMARY);
  char sign = atom->kind == ATOM_DIV ? '/' : '%';
  bool by_constant = expr_is_constant(atom->extent) && atom->extent->constant > 0;
  if (atom->variables ? is_unsigned(printer, atom->inner)
                      : by_constant && is_plainly_natural(atom->inner))
    return (Phrase){FORMAT(printer, "%s %c %s", a, sign, b), MULTIPLICATIVE};
  // An index is not negative wherever it is used, and unsigned division is the cheaper.
  if (atom->variables && !printer->wide)
    return (Phrase){FORMAT(printer, "int(unsigned(%s) %c %s)", dividend.text, sign, b), PRIMARY};
  if (atom->variables)
    return (Phrase){FORMAT(printer, "%s(%s, %s)",
                           sign == '/' ? "index_quotient" : "index_remainder", dividend.text, b),
                    PRIMARY};
  const char *rest = FORMAT(printer, "(%s %% %s + %s) %% %s", a, b, b, b);
  const char *floored =
      atom->kind == ATOM_DIV ? FORMAT(printer, "(%s - %s) / %s", a, rest, b) : rest;
  return by_constant ? (Phrase){floored, MULTIPLICATIVE}
                     : (Phrase){FORMAT(printer, "%s ? %s : 0", b, floored), CONDITIONAL};
}

const char *lane_text(const Printer *printer, const Instruction *vector, const char *lane) {
  Phrase phrase = printer->phrases[vector->id];
  if (dtype_bytes(vector->type) == 8)
    return FORMAT(printer, "lane_%s(%s, %s)", dtype_name(vector->type), phrase.text, lane);
  return FORMAT(printer, "%s[%s]", bracketed(printer, phrase, PRIMARY), lane);
}

static Phrase atom_phrase(const Printer *printer, const Atom *atom) {
  if (atom->inner) return division_phrase(printer, atom);
  if (atom->kind == ATOM_VARIABLE) return (Phrase){printer->lane, PRIMARY};
  if (atom->kind == ATOM_DIM) {
    if (printer->dims_used) printer->dims_used[atom->slot] = true;
    return (Phrase){printer->dim_names[atom->slot], PRIMARY};
  }
  Phrase value = printer->phrases[atom->slot];
  if (printer->kir->instructions.items[atom->slot]->scalar) return value;
  const char *text = !printer->kir->lanes
                         ? bracketed(printer, value, PRIMARY)
                         : lane_text(printer, printer->kir->instructions.items[atom->slot],
                                     atom->variables & VARIABLE(SLOT_LANE) ? "lane" : "0");
  return (Phrase){FORMAT(printer, "(%s)%s", index_type(printer), text), UNARY};
}

static void put_term(const Printer *printer, Text *out, const Term *term) {
  bool negative = term->coefficient < 0, is_first = !out->length;
  uint64_t magnitude = negative ? -(uint64_t)term->coefficient : (uint64_t)term->coefficient;
  text_put(out, is_first ? (negative ? "-" : "") : (negative ? " - " : " + "));
  for (int i = 0; i < term->degree; i++) {
    Precedence loosest = i || (negative && is_first) ? UNARY : MULTIPLICATIVE;
    text_format(out, "%s%s", i ? " * " : "",
                bracketed(printer, atom_phrase(printer, term->atoms[i]), loosest));
  }
  // Short counters are ints.
  const char *suffix = printer->wide && term->degree && magnitude >> 20 ? "LL" : "";
  if (magnitude != 1 || !term->degree)
    text_format(out, "%s%" PRIu64 "%s", term->degree ? " * " : "", magnitude, suffix);
}

// Long strides come first, as a person would write them.
Phrase index_phrase(const Printer *printer, const Expr *index) {
  if (expr_as_atom(index)) return atom_phrase(printer, expr_as_atom(index));
  Text out = {.arena = printer->arena};
  uint64_t written = 0;
  bool leads_with_constant = index->constant > 0;
  for (int i = 0; i < index->term_count; i++)
    leads_with_constant &= index->terms[i].coefficient < 0;
  if (leads_with_constant) put_term(printer, &out, &(Term){.coefficient = index->constant});
  for (int n = 0; n < index->term_count; n++) {
    int best = -1;
    for (int i = 0; i < index->term_count; i++) {
      const Term *term = &index->terms[i], *rival = &index->terms[best < 0 ? i : best];
      bool longer =
          (term->coefficient > 0) != (rival->coefficient > 0) || term->degree == rival->degree
              ? term->coefficient > rival->coefficient
              : term->degree > rival->degree;
      if (!(written >> i & 1) && (best < 0 || longer)) best = i;
    }
    written |= (uint64_t)1 << best;
    put_term(printer, &out, &index->terms[best]);
  }
  if (!leads_with_constant && (index->constant || !index->term_count))
    put_term(printer, &out, &(Term){.coefficient = index->constant});
  bool is_sum = index->term_count + (index->constant != 0) > 1 || *out.data == '-';
  return (Phrase){text_string(&out), is_sum              ? ADDITIVE
                                     : index->term_count ? MULTIPLICATIVE
                                                         : PRIMARY};
}

const char *test_text(const Printer *printer, const Expr *test) {
  Algebra *algebra = printer->kir->algebra;
  const Expr *less = expr_constant(algebra, 0);
  for (int i = 0; i < test->term_count; i++)
    if (test->terms[i].coefficient < 0)
      less = expr_sub(algebra, less, expr_of_term(algebra, &test->terms[i]));
  const Expr *more = expr_add(algebra, test, less);
  const Atom *counter = expr_as_atom(less);
  if (expr_is(more, 0) && counter && counter->variables)
    return FORMAT(printer, "%s == 0", index_phrase(printer, less).text);
  bool strict = expr_is_constant(more) || (more->constant < 0 && less->term_count);
  more = expr_plus(algebra, more, strict);
  int64_t moved = more->constant < 0 ? -more->constant : 0;
  return FORMAT(
      printer, "%s %s %s",
      bracketed(printer, index_phrase(printer, expr_plus(algebra, less, moved)), ADDITIVE),
      strict ? "<" : "<=",
      bracketed(printer, index_phrase(printer, expr_plus(algebra, more, moved)), ADDITIVE));
}

const char *size_text(Arena *arena, const Expr *size, const char *const *dim_names) {
  Printer printer = {arena, .dim_names = dim_names};
  return bracketed(&printer, index_phrase(&printer, size), PRIMARY);
}
