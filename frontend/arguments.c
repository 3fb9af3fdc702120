// What the inputs' data decides. It is needed before the program runs, so each axis is read
// straight from its text, as a polynomial in the dims, and is solved once only one of those is
// unknown.
#include <inttypes.h>

#include "frontend/elaborator.h"

enum { MOST_CONSTS = 64 }; // That one declaration's axes may look through.

// An axis of an input has the size of its data's.
typedef struct {
  const Expr *size;
  const Name *axis;
  const GivenShape *given;
  int index; // Among the data's axes.
} Equation;

typedef struct {
  Elaborator *e;
  Algebra algebra;
  Map slots;
  ARRAY(Symbol *) dims;
  ARRAY(int64_t) values;
  ARRAY(Equation) equations;
  int consts_left;
} Solver;

// One call's data leaves a dynamic dim as it is declared.
static bool takes_value(const Elaborator *e, const Symbol *dim) {
  return !e->bindings->rules.is_one_call || dim->declaration->kind != STATEMENT_DYNAMIC_DIM;
}

static const Expr *dim_of(Solver *solver, Symbol *symbol) {
  Arena *arena = solver->e->arena;
  void **slot = map_slot(arena, &solver->slots, &symbol, sizeof symbol);
  if (*slot) return *slot;
  const Override *define = symbol->override;
  bool is_set = define && define->value.number.integer >= 0 && takes_value(solver->e, symbol);
  ARRAY_PUSH(arena, solver->dims, symbol);
  ARRAY_PUSH(arena, solver->values, is_set ? define->value.number.integer : UNKNOWN_DIM);
  return *slot = (void *)expr_dim(&solver->algebra, solver->dims.count - 1, symbol->text);
}

static const Expr *integer_of(Solver *solver, Value value) {
  return is_integer_number(value) ? expr_constant(&solver->algebra, value.number.integer) : NULL;
}

static const Expr **read_sizes(Solver *solver, Expressions expressions);

static bool is_dim(const Symbol *symbol) {
  return symbol && symbol->declaration && symbol->declaration->kind <= STATEMENT_DYNAMIC_DIM;
}

static const Expr *read_size_name(Solver *solver, Symbol *symbol) {
  if (!symbol->declaration || symbol->is_bound) return NULL;
  if (is_dim(symbol)) return dim_of(solver, symbol);
  if (symbol->declaration->kind != STATEMENT_CONST || solver->consts_left-- <= 0) return NULL;
  return symbol->override ? integer_of(solver, symbol->override->value)
                          : *read_sizes(solver, symbol->declaration->values);
}

static const Expr *read_sign(Solver *solver, const Ast *sign, const Expr *const *operands) {
  static const struct {
    const char *name;
    const Expr *(*apply)(Algebra *, const Expr *, const Expr *);
  } signs[] = {{"_add", expr_add}, {"_sub", expr_sub}, {"_mul", expr_mul}, {"_floordiv", expr_div}};
  for (int i = 0; i < COUNT_OF(signs); i++)
    if (strcmp(sign->call.symbol->text, signs[i].name) == 0 && operands[0] && operands[1]) {
      const Expr *size = signs[i].apply(&solver->algebra, operands[0], operands[1]);
      return solver->algebra.overflowed || size->weight > MAX_NESTING ? NULL : size;
    }
  return NULL;
}

// NULL for each that is not plain arithmetic on integers and dims.
static const Expr **read_sizes(Solver *solver, Expressions expressions) {
  ARRAY(const Expr *) stack = {0};
  for (const Ast *node = expressions.first; node; node = node->next) {
    stack.count -= node->count;
    ARRAY_PUSH(solver->e->arena, stack,
               node->kind == AST_LITERAL ? integer_of(solver, node->literal)
               : node->kind == AST_NAME  ? read_size_name(solver, node->name.symbol)
               : node->kind == AST_SIGN  ? read_sign(solver, node, &stack.items[stack.count])
                                         : NULL);
  }
  return stack.items;
}

static const char *data_name(const Elaborator *e, const GivenShape *given) {
  return given->file ? arena_format(e->arena, "'%s' in %s", given->input, given->file)
                     : arena_format(e->arena, "'%s'", given->input);
}

static void set_override(Elaborator *e, Symbol *symbol, Override override) {
  symbol->override = arena_copy(e->arena, &override, sizeof override);
}

static bool bind_type(Elaborator *e, const Name *type, const GivenShape *given) {
  Symbol *alias = type->symbol;
  if (!alias->declaration || alias->declaration->kind != STATEMENT_TYPE) return true;
  if (!alias->override)
    set_override(e, alias, (Override){.cast = e->casts[given->dtype], data_name(e, given)});
  const Override *known = alias->override;
  return known->is_define || known->cast->dtype == given->dtype ||
         diag_error(e->diagnostics, type->span, "the type %s is %s by %s, but %s by %s",
                    alias->text, dtype_name(given->dtype), data_name(e, given), known->cast->name,
                    known->authority);
}

static bool bind_ellipsis(Elaborator *e, const Name *axis, const GivenShape *given, int first,
                          int count) {
  Value *sizes = NEW_ARRAY(e->arena, Value, MAX_RANK);
  for (int i = 0; i < count; i++) sizes[i] = integer_value(given->sizes[first + i]);
  Value list = {.kind = VALUE_LIST, .count = count, .items = sizes};
  Symbol *ellipsis = axis->symbol;
  if (!ellipsis->override)
    set_override(e, ellipsis, (Override){list, .authority = data_name(e, given)});
  const Override *known = ellipsis->override;
  bool agrees = known->value.count == count;
  for (int i = 0; agrees && i < count; i++)
    agrees = known->value.items[i].number.integer == sizes[i].number.integer;
  return agrees || diag_error(e->diagnostics, axis->span, "'...' is %s by %s, but %s by %s",
                              describe(e, list), data_name(e, given), describe(e, known->value),
                              known->authority);
}

// Data of the wrong rank says nothing about sizes. Whoever loads it reports the mismatch.
static bool read_input(Solver *solver, const Statement *input, const GivenShape *given) {
  Elaborator *e = solver->e;
  if (e->bindings->rules.is_one_call && !bind_type(e, input->type, given)) return false;
  int ellipses = 0, spare = given->rank - input->values.count;
  for (const Name *axis = input->axes; axis; axis = axis->next) ellipses += axis->is_variadic;
  if (ellipses > 1 || (ellipses ? spare < -1 : spare != 0)) return true;
  solver->consts_left = MOST_CONSTS;
  const Expr **size = read_sizes(solver, input->values);
  int index = 0;
  for (const Name *axis = input->axes; axis; axis = axis->next, size++, index++) {
    if (is_dim(axis->symbol)) *size = dim_of(solver, axis->symbol);
    if (*size) ARRAY_PUSH(e->arena, solver->equations, {*size, axis, given, index});
    if (!axis->is_variadic) continue;
    if (!bind_ellipsis(e, axis, given, index, spare + 1)) return false;
    index += spare;
  }
  return true;
}

static const char *authority_of(const Elaborator *e, const Equation *equation) {
  return arena_format(e->arena, "axis %d of %s", equation->index, data_name(e, equation->given));
}

static void solve(Solver *solver) {
  Elaborator *e = solver->e;
  for (bool progress = true; progress;) {
    progress = false;
    ARRAY_EACH (equation, solver->equations) {
      int slot =
          expr_solve(equation->size, equation->given->sizes[equation->index], solver->values.items);
      if (slot < 0) continue;
      progress = true;
      Symbol *dim = solver->dims.items[slot];
      Override found = {integer_value(solver->values.items[slot]),
                        .authority = authority_of(e, equation)};
      if (takes_value(e, dim) && !dim->override) set_override(e, dim, found);
    }
  }
}

// A dim that stands alone gets the blame here. Whoever loads the data reports any other mismatch.
static bool dims_agree(Solver *solver) {
  Elaborator *e = solver->e;
  ARRAY_EACH (equation, solver->equations) {
    const Symbol *dim = equation->axis->symbol;
    if (!is_dim(dim) || !takes_value(e, dim)) continue;
    int64_t size = equation->given->sizes[equation->index];
    const Override *known = dim->override;
    if (known->value.number.integer != size && !e->bindings->rules.yields_to_defines)
      return diag_error(e->diagnostics, equation->axis->span,
                        "the dim %s is %" PRId64 " by %s, but %" PRId64 " by %s", dim->text, size,
                        authority_of(e, equation), known->value.number.integer, known->authority);
  }
  return true;
}

bool bind_to_data(Elaborator *e, const Statement *program) {
  Map shapes = {0};
  for (int i = 0; i < e->bindings->given_count; i++)
    map_put_string(e->arena, &shapes, e->bindings->given[i].input, (void *)&e->bindings->given[i]);
  Solver solver = {e, {.arena = e->arena}, .consts_left = 0};
  for (const Statement *input = program; input; input = input->next)
    for (const Name *name = input->names.first; input->kind == STATEMENT_INPUT && name;
         name = name->next) {
      const GivenShape *given = map_get_string(&shapes, name->symbol->text);
      if (given && !read_input(&solver, input, given)) return false;
    }
  solve(&solver);
  return dims_agree(&solver);
}
