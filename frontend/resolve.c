// Before a statement runs, each name in it gets a slot and each call its function. Doing that once,
// in source order, is what makes a def see only what is above it. The same walk notes which
// bindings are read.
#include "frontend/elaborator.h"

enum { MAX_WARNINGS = 20 };

struct Variable {
  int scope, slot;
  Name *binding; // The latest.
  int read_at;   // By e->clock.
};

typedef struct {
  Elaborator *e;
  const Statement *definition; // NULL at the top level.
  int id, *slot_count;
  int loop_start; // When the outermost loop around here began, or 0.
  bool in_shape;  // Of an input.
  bool failed;
} Scope;

static Scope top_scope(Elaborator *e) { return (Scope){.e = e, .slot_count = &e->top_slots}; }

static Variable *variable_of(Scope *scope, Symbol *symbol) {
  Variable **variable = &symbol->variables[scope->definition != NULL];
  if (!*variable || (*variable)->scope != scope->id) {
    *variable = NEW(scope->e->arena, Variable);
    **variable = (Variable){.scope = scope->id, .slot = (*scope->slot_count)++};
  }
  return *variable;
}

static void grow_slots(Elaborator *e) {
  while (e->slots.count < e->top_slots) ARRAY_PUSH(e->arena, e->slots, {0});
}

void set_top_slot(Elaborator *e, Symbol *symbol, Value value) {
  Scope scope = top_scope(e);
  int slot = variable_of(&scope, symbol)->slot;
  grow_slots(e);
  e->slots.items[slot] = value;
}

static bool is_bound_in(const Scope *scope, const Symbol *symbol) {
  const Variable *variable = symbol->variables[scope->definition != NULL];
  return variable && variable->scope == scope->id && variable->binding;
}

static void bind(Scope *scope, Name *name, bool wants_use) {
  Variable *variable = variable_of(scope, name->symbol);
  name->slot = variable->slot;
  if (scope->loop_start) {
    name->earlier = variable->binding;
    name->is_used = variable->read_at > scope->loop_start; // By the loop's next turn.
  }
  variable->binding = name;
  Elaborator *e = scope->e;
  if (wants_use && !e->in_prelude && name->symbol->text[0] != '_')
    ARRAY_PUSH(e->arena, e->watched, name);
}

const Function *find_cast(const Elaborator *e, const Symbol *symbol) {
  DType dtype;
  return symbol->cast ? symbol->cast : dtype_parse(symbol->text, &dtype) ? e->casts[dtype] : NULL;
}

static bool is_public(const Symbol *symbol) {
  return symbol->library_function && symbol->text[0] != '_' && !strchr(symbol->text, '.');
}

static const Function *find_function(const Elaborator *e, const Ast *site) {
  const Symbol *symbol = site->call.symbol;
  if (site->kind == AST_SIGN) return symbol->library_function;
  if (site->kind == AST_ATTRIBUTE) return find_variant(e, site);
  if (symbol->function) return symbol->function;
  const Function *variant = site->kind == AST_METHOD ? find_variant(e, site) : NULL;
  if (variant) return variant;
  bool is_visible = e->in_prelude ? symbol->library_function != NULL : is_public(symbol);
  return is_visible ? symbol->library_function : find_cast(e, symbol);
}

static void report_unknown_name(Scope *scope, const Ast *node) {
  Elaborator *e = scope->e;
  const Symbol *symbol = node->name.symbol;
  if (!report(e, "unknown name '%s'", symbol->text)) return;
  Suggestion suggestion = {.word = symbol->text};
  ARRAY_EACH (other, e->symbols.all)
    if ((*other)->constant || is_bound_in(scope, *other))
      suggestion_offer(&suggestion, (*other)->text);
  Scope top = top_scope(e);
  if (scope->definition && is_bound_in(&top, symbol))
    diag_help(e->diagnostics, "a def sees only dims, consts and its parameters; pass '%s' to it",
              symbol->text);
  else if (symbol->declaration && symbol->declaration->span.begin > e->span.begin)
    diag_note(e->diagnostics, symbol->declaration->subject->span,
              "it is declared only here, below");
  else if (node->name.member && strcmp(symbol->text, "self") == 0)
    diag_help(e->diagnostics, "drop 'self.', and declare '%s' as an input, a const or a def",
              node->name.member->call.symbol->text);
  else if (suggestion.best)
    diag_help(e->diagnostics, "did you mean '%s'?", suggestion.best);
  else if (scope->in_shape)
    diag_help(e->diagnostics, "declare it above, as in 'dim %s = 1024'", symbol->text);
  else if (find_cast(e, symbol))
    diag_help(e->diagnostics, "Python's '%s' has 64 bits and PyTorch's has 32; write %c64 or %c32",
              symbol->text, symbol->text[0], symbol->text[0]);
  else if (node->name.member)
    diag_help(e->diagnostics, "the prefixes are torch, F, np, jnp and math; drop any other");
  else if (symbol->function || is_public(symbol))
    diag_help(e->diagnostics, "it is a function; call it, as in %s(x)", symbol->text);
  else
    hint_slash_comment(e->diagnostics, e->span);
}

static const Value *new_dtype_value(Elaborator *e, const Function *cast) {
  Value value = dtype_value(cast->dtype);
  return arena_copy(e->arena, &value, sizeof value);
}

// What a name means if no value has it: a prefix or a dtype.
static const Value *other_meaning(Elaborator *e, const Ast *node) {
  static const Value nothing = {.kind = VALUE_NONE};
  const Symbol *symbol = node->name.symbol;
  Ast *member = node->name.member;
  if (member && (member->call.module = module_named(symbol->text))) return &nothing;
  bool is_pythons = strcmp(symbol->text, "float") == 0 || strcmp(symbol->text, "int") == 0;
  const Function *cast = is_pythons ? symbol->cast : find_cast(e, symbol);
  return cast ? new_dtype_value(e, cast) : NULL;
}

// With `dim F`, F.leaky_relu(x) would take x for the slope.
static void refuse_hidden_prefix(Scope *scope, const Ast *node) {
  const Ast *member = node->name.member;
  const char *name = node->name.symbol->text;
  if (!member || member->count == 1 || !module_named(name)) return;
  scope->failed = true;
  scope->e->span = node->span;
  report(scope->e, "'%s' is a number here, and so no prefix; rename it, or drop '%s.'", name, name);
}

static void resolve_name(Scope *scope, Ast *node) {
  Symbol *symbol = node->name.symbol;
  node->name.constant = scope->e->in_prelude ? NULL : symbol->constant;

  Variable *variable = variable_of(scope, symbol);
  node->name.slot = variable->slot;
  variable->read_at = ++scope->e->clock;
  for (Name *binding = variable->binding; binding;) {
    Name *earlier = binding->earlier;
    binding->is_used = true;
    binding->earlier = NULL;
    binding = earlier;
  }
  if (variable->binding) return;
  if (node->name.constant) refuse_hidden_prefix(scope, node);
  if (node->name.constant || (node->name.constant = other_meaning(scope->e, node))) return;
  scope->failed = true;
  scope->e->span = node->span;
  if (node->name.member) node->name.member->call.is_orphan = true;
  if (!symbol->is_excused) report_unknown_name(scope, node);
}

static void report_unknown_function(Scope *scope, const Symbol *symbol) {
  Elaborator *e = scope->e;
  if (scope->definition && scope->definition->subject->symbol == symbol) {
    report(e, "'%s' calls itself, and recursion is not allowed", symbol->text);
  } else if (symbol->definition && symbol->definition->span.begin > e->span.begin) {
    if (report(e, "'%s' is defined below; a call sees only the functions above it%s", symbol->text,
               scope->definition ? ", so there is no recursion" : ""))
      diag_note(e->diagnostics, symbol->definition->subject->span, "it is defined here");
  } else if (report(e, "unknown function '%s'", symbol->text)) {
    Suggestion suggestion = {.word = symbol->text};
    ARRAY_EACH (other, e->symbols.all)
      if ((*other)->function || is_public(*other)) suggestion_offer(&suggestion, (*other)->text);
    for (DType dtype = 0; dtype < DTYPE_COUNT; dtype++)
      suggestion_offer(&suggestion, dtype_name(dtype));
    int length = (int)strlen(symbol->text);
    if (substitute_for_function(symbol->text))
      diag_help(e->diagnostics, "write %s", substitute_for_function(symbol->text));
    else if (find_qualified(e, "torch", symbol) || find_qualified(e, "F", symbol))
      diag_help(e->diagnostics, "for PyTorch's, write torch.%s(...)", symbol->text);
    else if (find_qualified(e, "Tensor", symbol))
      diag_help(e->diagnostics, "it is a method; write x.%s(...)", symbol->text);
    else if (find_qualified(e, "np", symbol))
      diag_help(e->diagnostics, "for NumPy's, write np.%s(...)", symbol->text);
    else if (length > 1 && symbol->text[length - 1] == '_')
      diag_help(e->diagnostics, "there is no update in place; write x = x.%.*s(...)", length - 1,
                symbol->text);
    else if (suggestion.best)
      diag_help(e->diagnostics, "did you mean '%s'?", suggestion.best);
    else if (is_bound_in(scope, symbol))
      diag_help(e->diagnostics, "it is a value; index it with [ ], or multiply it with '*'");
  }
}

static void report_unknown_attribute(Elaborator *e, const Ast *site) {
  const Symbol *symbol = site->call.symbol;
  if (!report(e, "unknown %s '%s'", site->call.module ? "dtype or constant" : "attribute",
              symbol->text))
    return;
  Ast method = *site;
  method.kind = AST_METHOD;
  const Function *function = find_function(e, &method);
  if (!function && substitute_for_function(symbol->text))
    diag_help(e->diagnostics, "write %s", substitute_for_function(symbol->text));
  else if (function)
    diag_help(e->diagnostics, "it is a function; call it, as in .%s()", symbol->text);
  else if (!site->call.module)
    diag_help(e->diagnostics, "a tensor has .shape, .ndim, .dtype, .T and .mT");
}

static void resolve_call(Scope *scope, Ast *node) {
  const Symbol *symbol = node->call.symbol;
  const Function *function = find_function(scope->e, node);
  node->call.function = function;
  scope->failed |= !function || function->is_broken;
  if (node->call.is_orphan && node->next && node->next->kind == AST_ATTRIBUTE)
    node->next->call.is_orphan = true;
  if (function || node->call.is_orphan) return;
  scope->e->span = (Span){node->span.source, node->span.begin,
                          node->span.begin + (uint32_t)strlen(symbol->text)};
  if (node->kind == AST_ATTRIBUTE)
    report_unknown_attribute(scope->e, node);
  else if (!symbol->is_excused)
    report_unknown_function(scope, symbol);
}

static void resolve_all(Scope *scope, Expressions expressions) {
  for (Ast *node = expressions.first; node; node = node->next) {
    if (node->kind == AST_NAME) resolve_name(scope, node);
    if (node->kind >= AST_CALL) resolve_call(scope, node);
  }
}

static void check_place(Scope *scope, const Statement *statement) {
  Elaborator *e = scope->e;
  e->span = statement->span;
  bool is_nested = scope->definition || scope->loop_start;
  if (statement->kind <= STATEMENT_DEF && is_nested) {
    report(e, "declarations and outputs stand at the top level, not inside a def or a loop");
    if (statement->subject) statement->subject->symbol->is_excused = true;
    scope->failed = true;
  }
  if (statement->kind == STATEMENT_RETURN && !scope->definition)
    report(e, "'return' stands only in a def; name the program's results with 'output'");
  else if (statement->kind == STATEMENT_RETURN && (scope->loop_start || statement->next))
    report(e, "'return' must be the last statement of its def, outside any loop");
  else if (statement->kind != STATEMENT_BROKEN)
    return;
  scope->failed = true;
}

static void resolve_one(Scope *scope, Statement *statement) {
  check_place(scope, statement);
  scope->in_shape = statement->kind == STATEMENT_INPUT;
  resolve_all(scope, statement->values);
  int outer_start = scope->loop_start;
  if (statement->kind == STATEMENT_FOR) {
    if (!outer_start) scope->loop_start = ++scope->e->clock;
    bind(scope, statement->subject, false);
  }
  for (Statement *inner = statement->body; inner && statement->kind != STATEMENT_DEF;
       inner = inner->next)
    resolve_one(scope, inner);
  scope->loop_start = outer_start;

  bool wants_use = statement->kind == STATEMENT_BIND || statement->kind == STATEMENT_INPUT;
  for (Name *name = statement->names.first; name; name = name->next) {
    if (statement->kind != STATEMENT_OUTPUT || statement->values.count) {
      bind(scope, name, wants_use);
      continue;
    }
    Ast reference = {.kind = AST_NAME, .span = name->span, .name.symbol = name->symbol};
    resolve_name(scope, &reference);
    name->slot = reference.name.slot;
  }
}

void resolve_expressions(Elaborator *e, Expressions expressions) {
  Scope scope = top_scope(e);
  resolve_all(&scope, expressions);
  if (scope.failed) abandon(e);
  grow_slots(e);
}

void resolve_statement(Elaborator *e, Statement *statement) {
  Scope scope = top_scope(e);
  resolve_one(&scope, statement);
  if (scope.failed) abandon(e);
  grow_slots(e);
}

void resolve_function(Elaborator *e, Function *function, Statement *definition) {
  Scope scope = {e, definition, .id = ++e->scopes, .slot_count = &function->slot_count};
  for (Name *parameter = definition->names.first; parameter; parameter = parameter->next) {
    e->span = parameter->span;
    if (is_bound_in(&scope, parameter->symbol))
      fail(e, "two parameters are named '%s'", parameter->symbol->text);
    bind(&scope, parameter, false);
  }
  for (Statement *statement = definition->body; statement; statement = statement->next)
    resolve_one(&scope, statement);
  if (scope.failed) abandon(e);
}

void warn_of_unused(Elaborator *e) {
  int warnings = 0;
  ARRAY_EACH (binding, e->watched) {
    const Name *name = *binding;
    if (name->is_used || warnings++ >= MAX_WARNINGS) continue;
    diag_warning(e->diagnostics, name->span,
                 name->symbol->input == name ? "the input '%s' is never used"
                                             : "this value of '%s' is never used",
                 name->symbol->text);
  }
  if (warnings > MAX_WARNINGS)
    diag_note(e->diagnostics, NOWHERE, "%d more names are never used", warnings - MAX_WARNINGS);
}
