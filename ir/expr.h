// Sizes and indices are one kind of thing: an integer polynomial over atoms.
//
// A size names only dynamic dims; an index also names loop variables. Expressions are kept in one
// canonical form and interned, so two are equal when their pointers are. Division and modulo use
// the variables' ranges to cancel what they can, which is how a reshape vanishes from an address.
#ifndef FUSEC_IR_EXPR_H
#define FUSEC_IR_EXPR_H

#include <stdint.h>

#include "support/map.h"
#include "support/text.h"

typedef struct Expr Expr;

// A set of loop variables, a bit for each slot.
typedef uint32_t Variables;
#define VARIABLE(slot) ((Variables)1 << (slot))
enum { MAX_VARIABLES = 32 };

typedef enum {
  ATOM_DIM,      // Dynamic dim number `slot`.
  ATOM_VARIABLE, // Loop variable `slot`, in [0, extent).
  ATOM_DIV,      // floor(inner / extent)
  ATOM_MOD,      // inner - floor(inner / extent) * extent
  ATOM_GUARDED,  // `inner`, at the points where it lies in [0, extent): one piece of a concat.
  ATOM_VALUE,    // Value number `slot` of a body or a kernel, which lies in [0, extent).
} AtomKind;

typedef struct {
  AtomKind kind;
  int id, slot;
  const Expr *inner, *extent;
  const char *name; // Of a dim.
  Variables variables;
  unsigned kinds; // A bit for each kind of atom in here, this one included.
} Atom;

typedef struct {
  int64_t coefficient;
  int degree;
  const Atom *const *atoms; // Sorted by id, with repeats for powers.
} Term;

struct Expr {
  int id;
  int64_t constant;
  int term_count;
  const Term *terms;
  Variables variables;
  unsigned kinds;
  int weight; // How many atoms it has when written out.
};

// Owns expressions. Start from `{.arena = a}`. Arithmetic that overflows, or a polynomial that
// grows unreasonably, sets `overflowed` and gives a meaningless result.
typedef struct {
  Arena *arena;
  Map expressions, atoms, monomials;
  const Expr *small[17]; // The commonest constants.
  // The latest results of each operation, since planning asks the same questions over and over.
  struct MemoEntry *recent;
  bool overflowed;
} Algebra;

const Expr *expr_constant(Algebra *algebra, int64_t value);
const Expr *expr_dim(Algebra *algebra, int slot, const char *name);
// A variable whose extent is 1 is the constant 0.
const Expr *expr_variable(Algebra *algebra, int slot, const Expr *extent);
const Expr *expr_guarded(Algebra *algebra, const Expr *inner, const Expr *extent);
const Expr *expr_value_atom(Algebra *algebra, int value, Variables variables, const Expr *extent);
const Expr *expr_of_atom(Algebra *algebra, const Atom *atom);
const Expr *expr_of_term(Algebra *algebra, const Term *term);

const Expr *expr_add(Algebra *algebra, const Expr *a, const Expr *b);
const Expr *expr_sub(Algebra *algebra, const Expr *a, const Expr *b);
const Expr *expr_mul(Algebra *algebra, const Expr *a, const Expr *b);
const Expr *expr_plus(Algebra *algebra, const Expr *a, int64_t b);
const Expr *expr_times(Algebra *algebra, const Expr *a, int64_t b);

// These floor, and a zero divisor gives 0.
const Expr *expr_div(Algebra *algebra, const Expr *a, const Expr *b);
const Expr *expr_mod(Algebra *algebra, const Expr *a, const Expr *b);
const Expr *expr_ceil_div(Algebra *algebra, const Expr *a, int64_t b);
// `e`, with each b * (x / b) + x % b in it made x again.
const Expr *expr_recombine(Algebra *algebra, const Expr *e);
// a / b if that is a polynomial, else NULL.
const Expr *expr_exact_div(Algebra *algebra, const Expr *a, const Expr *b);

static inline bool expr_is_constant(const Expr *e) { return e->term_count == 0; }
static inline bool expr_is(const Expr *e, int64_t value) {
  return expr_is_constant(e) && e->constant == value;
}
static inline bool expr_has(const Expr *e, AtomKind kind) { return e->kinds >> kind & 1; }
// The atom that `e` is, or NULL.
const Atom *expr_as_atom(const Expr *e);
// The largest number known to divide every value of `e`, or 0 if `e` is 0.
int64_t expr_divisor(const Expr *e);

int64_t greatest_common_divisor(int64_t a, int64_t b);

// Bounds over the variables' ranges, as sizes. NULL where none is known.
const Expr *expr_lowest(Algebra *algebra, const Expr *e);
const Expr *expr_highest(Algebra *algebra, const Expr *e);
// These say what is proven, for all values of the dims: false means "not known".
bool expr_never_negative(Algebra *algebra, const Expr *e);
bool expr_always_negative(Algebra *algebra, const Expr *e);

// Rebuilds `e` from the inside out. `replace` sees each atom, and returns NULL to keep it.
typedef const Expr *AtomRewrite(void *context, const Atom *atom);
const Expr *expr_rewrite(Algebra *algebra, const Expr *e, AtomRewrite *replace, void *context);
// Replaces each variable that has an entry in `values`, which is indexed by slot.
const Expr *expr_substitute(Algebra *algebra, const Expr *e, const Expr *const *values);
// Calls `visit` on every atom, inner ones first.
void expr_each_atom(const Expr *e, void (*visit)(void *context, const Atom *atom), void *context);

// How much `e` grows when the variable does by 1, if that is a size; else NULL.
const Expr *expr_stride(Algebra *algebra, const Expr *e, int slot);

// The value of a size, given each dynamic dim's. It saturates rather than overflow.
int64_t expr_value(const Expr *size, const int64_t *dims);

enum { UNKNOWN_DIM = -1 };
// Whether the size names a dim that is UNKNOWN_DIM.
bool expr_is_unknown(const Expr *size, const int64_t *dims);
// If the size is linear in the one dim of it that is UNKNOWN_DIM, gives that dim the value that
// makes the size `value`, and returns its slot. Otherwise, or if there is no such value, returns
// -1.
int expr_solve(const Expr *size, int64_t value, int64_t *dims);

// A size as the user would write it: "2 * S + 1".
const char *expr_string(Arena *arena, const Expr *size);

#endif
